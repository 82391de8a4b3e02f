/* Which job has just ended, and which of the node's processes it has left behind. */
#pragma once

#include "sched/node_jobs.h"

struct leftovers {
    const struct node_job *entry; /* it lists just what is left */
    enum leftover_tie tie;
};

/* For the job whose hook the caller is. False if nothing is left, or with a message. */
bool leftovers_find(struct node_jobs *node, struct leftovers *leftovers);
