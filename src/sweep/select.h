/* Which of a node's jobs a sweep looks at, and what counts as a job where no scheduler says so. */
#pragma once

#include "sched/node_jobs.h"

/* Users are names or numbers. Names are shell patterns for the name of a process. */
struct choice {
    string_vec users, names, excluded_users, excluded_names;
    bool all;
};
typedef VEC(struct census_job *) census_job_vec;

/* Enters the other jobs that are asked for, and lists the chosen. False, with a message. */
bool choice_apply(const struct choice *choice, struct census *census, census_job_vec *chosen);
