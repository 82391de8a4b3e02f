/* One thread whose system calls are followed. Only the follower's own thread calls these. */
#pragma once

#include "follow/clerk.h"
#include "sample/tracee.h"

/* What is asked for a thread. */
struct follow_order {
    pid_t tid, pid;
    uint64_t start_time;
    struct counters counters; /* as of the latest look */
    bool is_wanted;           /* its turns are to be seen */
    bool is_exposed;          /* signals for a thread that `is_addressee` may stray to it */
    bool is_addressee;        /* the kernel offers it signals that are for its whole process */
};

/* What has been seen of it. Times are by duration_now(). */
struct follow_log {
    pid_t tid;
    duration followed_since; /* 0 unless every call is being seen */
    duration moved_at;       /* when it last ran of its own accord while traced */
    duration stopped_at;
    uint64_t sleeps; /* in its life, stops included; 0 if it has never been traced */
    unsigned stops;  /* this and the rest start afresh at each look */
    char errand[ERRAND_SIZE];
    struct sought_path sought; /* of that errand */
    contact_vec contacts;
};

enum followed_state {
    FOLLOWED_NEW,      /* not traced yet */
    FOLLOWED_SAFE,     /* not traced, and asleep where no signal can harm it */
    FOLLOWED_UNSAFE,   /* not traced, nor to be before `retry_at` */
    FOLLOWED_STOPPING, /* traced from here on */
    FOLLOWED_RUNNING,
    FOLLOWED_IN_CALL,
    FOLLOWED_LEAVING, /* it is in a call that stands in for its own */
};

struct followed {
    const void *owner;
    struct follow_order order;
    struct follow_log log;
    bool has_traced_addressee; /* its process has, so a signal may stray to it */
    bool had_stops;            /* in the log that was taken last */
    enum followed_state state;
    duration retry_at;
    duration busy_until; /* each call puts this off */

    /* While it is not traced: */
    struct counters counters;
    duration counted_at;

    /* Of its latest call: */
    struct call call;
    struct call_facts facts;
    struct user_state user;
    duration entered_at, left_at, due_at;
    duration lost;      /* of its timeout, to stops */
    bool is_restarting; /* it was woken in vain, and will enter the same call */
    bool is_late;       /* its timeout has begun again, so it must be woken at `due_at` */
};

static inline bool followed_is_traced(const struct followed *followed)
{
    return followed->state >= FOLLOWED_STOPPING;
}

/* Whether there is reason to trace it, or to go on doing so. */
bool followed_is_needed(const struct followed *followed);

/* Whether it has been let go for a while, or is about to be. */
bool followed_needs_rest(const struct followed *followed);

/* How soon followed_tend() is to be called again, or one of these. */
#define FOLLOWED_IS_AT_RISK (-1) /* only the tracer's exit can detach it without waking it */

/* Attaches once that is safe, and keeps its deadline. */
duration followed_tend(struct followed *followed, struct clerk *clerk);

/* Deals with one of its stops, and lets it run on. */
void followed_handle(struct followed *followed, struct clerk *clerk,
                     const struct tracee_stop *stop);

/* Starts to let go of it, awaiting a timeout only if that is due `by` then. True once the tracer
 * may exit. */
bool followed_release(struct followed *followed, duration by);

/* It is no longer traced, and is left alone for at least `rest`. */
void followed_forget(struct followed *followed, duration rest);
