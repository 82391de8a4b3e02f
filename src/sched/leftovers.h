/* Which job has just ended, and which of the node's processes it has left behind. */
#pragma once

#include "sched/node_jobs.h"

/* What ties the processes to the job, from the strongest. */
enum remains_tie {
    REMAINS_UNKILLABLE, /* the scheduler has sent them SIGKILL, and still waits */
    REMAINS_TRACKED,    /* the job's group id or cgroup */
    REMAINS_HINTED,     /* an orphan's environment, and its owner has no other job here */
    REMAINS_DOUBTFUL,   /* the same, but the owner has */
};

struct remains {
    const struct census_job *entry; /* it lists just what is left */
    enum remains_tie tie;
};

/* For the job whose hook the caller is. False if nothing is left, or with a message. */
bool remains_find(struct census *census, struct remains *remains);
