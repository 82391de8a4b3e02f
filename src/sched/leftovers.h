/* Which job has just ended, and which of the node's processes it has left behind. */
#pragma once

#include "sched/node_jobs.h"

/* What ties the processes to the job, from the strongest. */
enum leftovers_tie {
    LEFTOVERS_UNKILLABLE, /* the scheduler has sent them SIGKILL, and still waits */
    LEFTOVERS_TRACKED,    /* the job's group id or cgroup */
    LEFTOVERS_HINTED,     /* an orphan's environment, and its owner has no other job here */
    LEFTOVERS_DOUBTFUL,   /* the same, but the owner has */
};

struct leftovers {
    const struct node_job *entry; /* it lists just what is left */
    enum leftovers_tie tie;
};

/* For the job whose hook the caller is. False if nothing is left, or with a message. */
bool leftovers_find(struct node_jobs *node, struct leftovers *leftovers);
