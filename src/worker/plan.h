/* How deep to look at each thread. Most looks need no worker at all. */
#pragma once

#include "model/snapshot.h"

enum pass {
    PASS_ROUTINE, /* the waits of threads that have just come to rest, and the holders of locks */
    PASS_SURVEY,  /* a few times per patience: every wait, and the stacks that runtimes go by */
    PASS_SHOW,    /* everything, to be shown */
    PASS_CONFIRM, /* the same, and a search for strangers who could end a wait */
};

struct plan {
    enum pass pass;
    bool job_is_busy; /* then no stack could change the verdict */
};

struct plan plan_make(const struct snapshot *snapshot, enum pass pass);

/* What to examine of the thread now. DETAIL_OUTLINE means nothing. */
enum detail plan_thread(const struct plan *plan, const struct process *process,
                        const struct thread *thread);

bool plan_includes(const struct plan *plan, const struct process *process);
