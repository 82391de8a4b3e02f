/* Which threads have made progress, and for how long the job as a whole has made none. */
#pragma once

#include "model/snapshot.h"

struct progress {
    duration patience;
    duration now;       /* on the watch's clock; 0 at the first look */
    bool suspended;     /* the job is stopped or frozen as a whole */
    duration active_at; /* of the latest progress that no living thread remembers */

    /* Results. */
    bool active; /* at this look */
    duration quiet_for;
};

/* Takes in what the snapshot says of the time since the last call, and sets each thread's state. */
void progress_update(struct progress *progress, struct snapshot *snapshot);

/* Whether the thread has used the CPU in earnest within the patience. */
bool progress_has_worked(const struct progress *progress, const struct thread *thread);

/* Whether the thread has been asleep for long enough that its lock's owner is no accident. */
bool progress_has_settled(const struct progress *progress, const struct thread *thread);

/* For how long it has not run or, if its runtime only retries there, has not left its wait. */
duration progress_still_for(const struct progress *progress, const struct thread *thread);
