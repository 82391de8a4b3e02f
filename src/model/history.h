/* What is remembered across looks. Times are on the watch's clock, which leaves out suspensions. */
#pragma once

#include "model/sample.h"

/* Being in one place, however often it is left and entered again. */
struct stay {
    uint64_t place; /* a hash; 0 before the first sighting */
    duration since;
    uint64_t other; /* where the latest sighting was, if elsewhere; or 0 */
    duration other_since;
};

/* The entries into a wait during one stay. */
struct turns {
    duration timeout;     /* the longest that was read */
    duration began_after; /* the latest entry did */
    duration seen_at;     /* when it was last seen in the wait */
    bool was_early;       /* the turn before ended sooner than the timeout */
    bool has_timed_out;   /* some turn may have lasted that long */
    duration passed;      /* the longest timeout of such a turn */
};

/* Whose code a thread runs. */
enum author {
    AUTHOR_UNKNOWN, /* its frames were not read, or may be those of a timer for the user's code */
    AUTHOR_LIBRARY,
    AUTHOR_USER, /* it has had a frame of the user's at some time */
};

struct thread_history {
    duration worked_at;     /* when it last used the CPU in earnest */
    duration progressed_at; /* when it last made progress of any kind */
    duration woke_at;       /* when it last ran at all */
    duration period;        /* between its last two wake-ups without progress, or 0 */
    unsigned still_looks;
    bool was_runnable;
    duration window_start; /* CPU use is measured over a window that may span looks */
    struct counters window;
    uint64_t window_preemptions;
    uint64_t spin_mark, backlog; /* at their latest readings */
    uint64_t owner_mark; /* of a managed wait's object and owner, at their latest reading; or 0 */
    bool owner_is_new;   /* the reading before gave others */
    uint64_t rest_mark;  /* names this thread until it moves of its own accord; 0 if not known */
    duration looked_at;
    duration stayed_for; /* since its progress, how long breakpoints have seen it stay in a call */

    struct stay stay; /* in its wait; it also ends with more work than a tick's */
    struct turns turns;
    bool is_starved;    /* at the latest look, it had mostly been kept waiting for a CPU */
    duration reaped_at; /* when it last ran and its process had reaped a child */
    uint64_t own_place; /* a hash of the user's frame, when its frames were last read; or 0 */
    enum author author;

    /* Since the user's work last moved: */
    duration followed_for;  /* how long its turns have been seen to look at nothing outside */
    duration followed_cost; /* what it did meanwhile, as time on a CPU */
};

struct process_history {
    duration load;         /* its recent work, less what ticks could explain */
    struct stay tasks;     /* of all of them in their waits */
    duration timer_due_at; /* the latest time for which it has been seen to set a long timer */

    /* When its frames were last read: */
    bool has_own_tasks;     /* some ran the user's code */
    uint64_t library_tasks; /* see task_is_librarys() */
};

struct job_history {
    duration now;         /* of the latest look; 0 at the first */
    duration read_at;     /* the same moment by duration_now(); 0 before the first look */
    duration active_at;   /* of the latest progress that no living thread remembers */
    duration looked_at;   /* `now`, as of the latest look that has been added */
    duration light_since; /* no process has done more than tick since; 0 if not known */
    duration patience;    /* that the threads' states were set with */
    uint64_t looks;       /* so far, the latest included */
    bool suspended;       /* the job is stopped or frozen as a whole */

    /* Progress since this time counts as present: a sweep's looks are one observation. 0: none. */
    duration recent_since;
};
