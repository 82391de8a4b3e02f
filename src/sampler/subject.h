/* A process that a worker keeps open from round to round, with all that it has worked out. */
#pragma once

#include "runtime/runtime.h"
#include "sample/perf.h"
#include "sampler/habits.h"
#include "sampler/protocol.h"
#include "stack/quote.h"
#include "stack/source.h"

#define SUBJECT_MEMOS 509

/* What all of a worker's subjects share. */
struct bench {
    struct brief brief;
    struct wire *in, *out;
    struct catalog *catalog;
    struct library library;
    struct source source;
    struct sighting sighting; /* only scratch, as is the trace */
    struct trace trace;

    uint64_t rounds; /* how many have been taken */
    duration slot;   /* where the present or next one's interval begins, since brief.start */
    duration now;
    duration held_for; /* the sum of this round's stops */
    bool has_warned_of_stops;
};

/* What is kept of one thread. */
struct strand {
    struct pulse pulse;
    struct counters counters; /* when it was last read */
    bool is_warm;
    duration warm_until; /* it has run lately, and so is read in every round */

    /* It goes on until the thread is found otherwise. Its count is of the rounds before it. */
    struct sample sample;
    bool has_sample;

    /* Its last sleep that was read whole, and how far up its stack that went. */
    struct call sleep;
    struct posture asleep;
    uint64_t stack_top;
    bool is_unwoken;     /* it has not run since */
    bool is_provisional; /* it was read by maps and runtimes that may have been out of date */

    /* While it runs: see instant.c. */
    struct perf_trap trap;
    duration trap_refused_until;
    bool is_leaving;         /* it has no trap because it is ending, or changing its user */
    duration armed_at;       /* if the sample awaits the trap's capture; or 0 */
    duration round_ended_at; /* when this worker then gave up its own CPU */
    bool is_pinned;
    struct memory *pinned; /* its runtime's memory as of that instant, or NULL */
    duration moved_at;     /* when its counters were last seen to change */
    duration queued;
    duration queue_debt; /* time in the queue that no sample has shown yet */
    duration stoppable_until;
    struct habits habits;
};

struct subject {
    struct bench *bench;
    struct snapshot snapshot; /* with this one process, since runtimes go by one */
    struct process *process;
    VEC(struct strand) strands; /* one for each of its threads, in the same order */
    struct job job;
    rule_vec rules;
    struct target target;
    struct code code;
    struct quotes quotes;
    struct open_files files;
    struct inspection inspection;

    clockid_t clock;
    duration clock_was;
    duration unexplained; /* its time on CPUs, less that of its threads, when all were last read */
    duration cold_time;   /* the sum of its threads' that are not warm */
    VEC(size_t) warm;     /* the others' indices */
    bool has_run;         /* since it was last renewed */
    bool wants_names, must_ask;
    bool is_disowned; /* it has changed its user, so another worker must go on */
    bool has_warned_of_32_bit;

    duration changed_at; /* when it started, or last started a thread or mapped code */
    duration renewed_at, renewal_cost;
    bool is_outdated; /* it is known to have changed since then */

    /* What reading.c has worked out, by a hash of what from. */
    struct memo {
        const struct stack *raw;
        long call;
        uint64_t fd;
        struct posture posture;
    } memos[SUBJECT_MEMOS];
};

/* It takes over the newcomer's status, and the three descriptors. */
struct subject *subject_open(struct bench *bench, struct newcomer *newcomer, const int *fds);

/* Whether the memory that was opened is gone: the process has ended, or called exec. */
bool subject_is_gone(const struct subject *subject);

/* Whether its threads are no longer those that it has strands for. */
bool subject_has_other_threads(const struct subject *subject);

/* Whether it is time to renew it: often while it is young or changes, and then ever more seldom. */
bool subject_is_due(const struct subject *subject);

/*
 * Reads its threads, its mappings and its runtimes afresh. No strand may await a trap. False if it
 * has changed its user, or called exec, which in a child of vfork leaves the old memory alive.
 */
bool subject_renew(struct subject *subject);

/* Has its runtimes name its threads, and tell which are their own. */
void subject_name_threads(struct subject *subject);

/* Sends a warning that begins with the format's words. */
void subject_warn(const struct subject *subject, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void subject_free(struct subject *subject);

static inline struct thread *subject_thread(const struct subject *subject,
                                            const struct strand *strand)
{
    return &subject->process->threads.items[strand - subject->strands.items];
}
