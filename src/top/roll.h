/* Which of a node's processes are the user's jobs, and when it is worth listing them again. */
#pragma once

#include "sched/node_jobs.h"

struct roll_entry {
    struct job job;
    const struct node_job *scheduled; /* or NULL */
    char name[NAME_SIZE];
    uint64_t mark; /* changes if the job has parts that a watcher could not find by itself */

    enum job_origin {
        ORIGIN_NAMED,   /* the user gave its pid, or it is a batch job */
        ORIGIN_COMMAND, /* it was typed at a shell */
        ORIGIN_OTHER,   /* it may be a daemon */
    } origin;
};

/* All zeroes is an empty one. */
struct roll {
    VEC(struct roll_entry) entries;
    struct node_jobs node;
    pid_vec pids; /* of all that there were at the last check */
    duration listed_at, cost;
    bool is_outdated;
};

/* Takes over the job. */
void roll_add_named(struct roll *roll, struct job job);

/* Cheap enough to be asked every second, as listing is not. */
bool roll_is_due(struct roll *roll);

/* Replaces the entries with the jobs of the user who runs hangdog. */
void roll_list(struct roll *roll);
