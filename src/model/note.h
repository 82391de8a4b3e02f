/* What a rule says of a thread or a process. Facts stay as they were read, and the judge weighs
 * both. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/names.h"
#include "base/vec.h"

enum disregard {
    /* Of a thread: */
    DISREGARD_BLAME,     /* it is a library's, and never the culprit */
    DISREGARD_WAKES,     /* nothing that it does or waits for counts, but real computing */
    DISREGARD_TICKS,     /* that it wakes and goes back to its wait */
    DISREGARD_DEADLINE,  /* after a timeout it only waits again */
    DISREGARD_CPU,       /* it polls, so often or with so many calls that this looks like work */
    DISREGARD_BYTES,     /* what it reads and writes is none of the job's data */
    DISREGARD_HOLDERS,   /* nobody owes it work, so no deadlock leads through it */
    DISREGARD_LISTENER,  /* only the job could connect to its socket */
    DISREGARD_STRANGERS, /* only its owner will give back the lock that it waits for */
    DISREGARD_CHORES,    /* it only keeps its library going, which may take a fifth of a CPU */

    /* Of its process: */
    DISREGARD_HANDLERS, /* its signal handlers end no wait */
    DISREGARD_TIMERS,   /* nor do its POSIX timers */
    DISREGARD_KILLS,    /* it will kill nothing, unless by its limit */
    DISREGARD_STREAMS,  /* it only passes its children's streams on to the world outside */
};
extern const struct names disregard_names;

#define DISREGARD(what) (1U << DISREGARD_##what)
#define PROCESS_DISREGARDS                                                                         \
    (DISREGARD(HANDLERS) | DISREGARD(TIMERS) | DISREGARD(KILLS) | DISREGARD(STREAMS))

/* What a thread is really waiting for, where its system call does not say. */
enum awaited {
    AWAITS_AS_SEEN,
    AWAITS_RESULT, /* that of a pool's task, which says more than this thread does */
    AWAITS_CHILDREN,
    AWAITS_TASKS, /* those of its process's `proxy_wait` */
    AWAITS_RANKS, /* messages from any of them */
    AWAITS_COLLECTIVE,
    AWAITS_WORKERS, /* the result of any other process of the same program */
    AWAITS_NOTHING, /* it is meant to sleep for ever */
};
extern const struct names awaited_names;

/* A way out that the facts do not show. */
enum opening {
    OPENS_NOTHING,
    OPENS_TIMEOUT,     /* its timeout is a limit, and so is open if it is due soon */
    OPENS_OUTSIDE,     /* for good */
    OPENS_OTHER_NODES, /* until all the job's nodes are seen */
};
extern const struct names opening_names;

#define NOTE_UNKNOWN_VERSION                                                                       \
    "is in a version of its library that hangdog does not know, and may yet release the others"

/* The strings belong to the catalog. */
struct note {
    const char *rule;    /* "tqdm: monitor" */
    unsigned disregards; /* DISREGARD() bits */
    uint64_t signals;    /* those of its process's handlers that are a library's own */
    enum awaited awaits;
    enum opening opens;
    const char *why; /* it opens, to follow the thread's name; or else why an exception applies */
};
typedef VEC(struct note) note_vec;

/* A fact that was read because a rule asks about it. Both belong to the catalog. */
struct variable {
    const char *question, *answer;
};

/* Whether any of the notes disregards any of these. */
bool notes_disregard(const note_vec *notes, unsigned disregards);

bool notes_await(const note_vec *notes, enum awaited awaited);

/* Whether the note rules out something that would otherwise keep a finding `possible`. */
bool note_closes_way_out(const struct note *note);
