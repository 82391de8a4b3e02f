/* What is remembered across looks. Times are on the watch's clock, which leaves out suspensions. */
#pragma once

#include "model/sample.h"

struct thread_history {
    duration worked_at;     /* when it last used the CPU in earnest */
    duration progressed_at; /* when it last made progress of any kind */
    duration woke_at;       /* when it last ran at all */
    duration period;        /* between its last two wake-ups without progress, or 0 */
    unsigned still_looks;
    bool was_runnable;
    duration window_start; /* CPU use is measured over a window that may span looks */
    struct counters window;
    uint64_t spin_mark;
    uint64_t owner_mark; /* of a managed wait's object and owner, at their latest reading; or 0 */
    bool owner_is_new;   /* the reading before gave others */
    duration looked_at;
    duration stayed_for; /* since its progress, how long breakpoints have seen it stay in a call */
};

struct job_history {
    duration now;       /* of the latest look; 0 at the first */
    duration read_at;   /* the same moment by duration_now(); 0 before the first look */
    duration active_at; /* of the latest progress that no living thread remembers */
    duration patience;  /* that the threads' states were set with */
    bool suspended;     /* the job is stopped or frozen as a whole */

    /* Progress since this time counts as present: a sweep's looks are one observation. 0: none. */
    duration recent_since;
};
