/* What the judge says of a job. It owns all that it points to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/duration.h"
#include "base/names.h"
#include "base/vec.h"
#include "model/place.h"

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_WORKING,
    VERDICT_WAITING,
    VERDICT_SUSPECT,
    VERDICT_HUNG,
    VERDICT_CRASHED,
};
extern const struct names verdict_names;

enum confidence {
    CONFIDENCE_NONE,
    CONFIDENCE_POSSIBLE,
    CONFIDENCE_LIKELY,
    CONFIDENCE_CERTAIN,
};
extern const struct names confidence_names;

enum finding_kind {
    /* Hangs. Where several apply, the earliest is the cause. */
    FINDING_STOPPED,
    FINDING_IO_STALL,
    FINDING_CRASH_HANDLER_HANG,
    FINDING_FINALIZER_HANG,
    FINDING_MPI_STALL,
    FINDING_COLLECTIVE_STALL,
    FINDING_DEVICE_STALL,
    FINDING_ABANDONED_LOCK,
    FINDING_PIPE_DEADLOCK,
    FINDING_LOCK_CYCLE,
    FINDING_SHUTDOWN_HANG,
    FINDING_ALL_BLOCKED,
    FINDING_NO_PROGRESS,
    /* Events. */
    FINDING_CRASH,
    FINDING_TIMEOUT,
    FINDING_TERMINATED,
    FINDING_LEFTOVER,
    /* Read from the report of a later release. */
    FINDING_UNKNOWN,
};
extern const struct names finding_kind_names;

/* Signals and codes go by their names in <signal.h>. NULL: not known. */
struct crash {
    char *signal, *code; /* of the original fault; no `signal` in any other kind of finding */
    char *fatal_signal;  /* the one that ended the process */
    bool has_address;
    uint64_t address;
};

/* How the last line of a possible finding's evidence starts. */
#define DOUBT "this may not be a hang: "

struct finding {
    enum finding_kind kind;
    char *later_kind; /* what a later release calls its FINDING_UNKNOWN; otherwise NULL */
    enum confidence confidence;
    uint64_t fingerprint;
    char *summary;
    string_vec evidence;
    string_vec context; /* in its place, where there is little room: see finding_context() */
    string_vec inputs;  /* what the culprits work on: see judge/input.h */
    char *advice;
    place_vec blame;     /* the cause first */
    pid_vec threads;     /* the culprits, then those that wait for them */
    size_t culprits;     /* how many of `threads` are culprits */
    bool in_exit;        /* the command itself, not a step inside it, is stuck in its exit */
    duration likely_in;  /* if only clocks hold it back, when it will be `likely`; or else 0 */
    duration spared_for; /* for so much longer it ends no job, however sure it is */
    struct crash crash;
};

struct judgement {
    enum verdict verdict;
    duration quiet_for;
    VEC(struct finding) findings; /* the root cause first */
};

/* When a job's waits were last read, and what came of that. All zeroes: never. */
struct examined {
    duration at; /* on the watch's clock */
    duration patience;
    enum verdict verdict;
};

/* That of a job whose first finding is a hang of this confidence. */
enum verdict verdict_for(enum confidence confidence);

bool finding_is_hang(const struct finding *finding);
const char *finding_kind_name(const struct finding *finding);

/* Who else waits, and for how long. A finding that has no such lines gives its evidence. */
const string_vec *finding_context(const struct finding *finding);

/* The line of evidence that says why it may not be a hang, or NULL. */
const char *finding_doubt(const struct finding *finding);

/* Appends copies of the places that `from` blames. */
void finding_copy_blame(struct finding *to, const struct finding *from);

/* A copy without the threads, which mean nothing outside their report. */
struct finding finding_copy_words(const struct finding *finding);

struct judgement judgement_copy(const struct judgement *judgement);

void finding_clear(struct finding *finding);
void judgement_clear(struct judgement *judgement);
