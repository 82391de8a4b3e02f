/* How deep to look at each thread. Most looks need no worker at all. */
#pragma once

#include "model/snapshot.h"

struct plan {
    enum depth depth;
    bool job_is_busy;  /* then no stack could change the verdict */
    bool job_is_still; /* none of it has run since the last survey */
};

struct plan plan_make(const struct snapshot *snapshot, enum depth depth);

/* What to examine of the thread now. DETAIL_OUTLINE means nothing. */
enum detail plan_thread(const struct plan *plan, const struct process *process,
                        const struct thread *thread);

bool plan_includes(const struct plan *plan, const struct process *process);
