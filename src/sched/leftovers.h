/* Which job has just ended, and which of the node's processes it has left behind. */
#pragma once

#include "sched/node_jobs.h"

struct leftovers {
    struct node_job *entry; /* it lists just what is left */
    enum leftover_tie tie;
};

/* Whether the process's environment has the job's id. Only a hint, as anyone can set that. */
typedef bool leftovers_claim(const struct node_process *process, const struct node_job *entry);

/* For the job whose hook the caller is. False if nothing is left, or with a message. */
bool leftovers_find(struct node_jobs *node, leftovers_claim *claims_job,
                    struct leftovers *leftovers);
