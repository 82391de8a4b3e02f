/* Grid Engine gives each job's processes one more group, which they cannot drop. */
#pragma once

#include "sched/node_jobs.h"

/* Enters the job of each shepherd, and gives it its processes. See node_jobs_list() for `spool`. */
void gridengine_claim(struct node_jobs *node, const char *spool);
