/* One pass over the job: handing its processes to workers, and saying what could not be seen. */
#pragma once

#include "watch/look.h"
#include "worker/worker.h"

struct dispatch {
    struct report *report;
    const struct job *job;
    const struct watch_settings *settings;
    const struct crashed_process *crashed; /* see struct examination */
    struct workers workers;
};

/* Examines what the pass calls for, and gives up on the rest at `deadline` (see duration_now). */
void dispatch_pass(struct dispatch *dispatch, enum pass pass, duration deadline);
