/* Finding the jobs of a scheduler that marks their processes in no way but by starting them. */
#pragma once

#include "sched/node_jobs.h"

/*
 * Makes a job of each user's process that one of its daemons has started, with that process's
 * session. The job's id is that pid, until its environment has named it.
 */
void children_find_jobs(struct node_jobs *node, const struct scheduler *scheduler);
