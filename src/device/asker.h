/* The process that runs the vendors' programs, and parses what they print, without privilege. */
#pragma once

#include "device/readings.h"

#define ASKER_LIMIT (20 * SECOND) /* for all its programs */

/* In memory that it shares with its parent. */
struct asker_answer {
    struct readings readings;
    bool has_vendor; /* some vendor's program or driver is installed */
    _Atomic bool is_complete;
};

/*
 * Call it in a child of subprocess_fork(). After its answer it lasts as long as its parent does, if
 * a program is stuck: that one is thus never taken for a process of the job.
 */
_Noreturn void asker_main(struct asker_answer *answer);
