/* Which of a node's jobs a sweep looks at, and what counts as a job where no scheduler says so. */
#pragma once

#include "sched/node_jobs.h"

/* Users are names or numbers. Names are shell patterns for the name of a process. */
struct selection {
    string_vec users, names, excluded_users, excluded_names;
    bool all;
};
typedef VEC(struct node_job *) node_job_vec;

/* Adds the selected jobs that have no scheduler, and lists all chosen. False, with a message. */
bool select_jobs(const struct selection *selection, struct node_jobs *node, node_job_vec *chosen);
