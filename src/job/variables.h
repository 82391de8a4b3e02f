/* The NAME=VALUE strings by which a scheduler tells a job about itself. */
#pragma once

#include <stddef.h>

/* Their names. Any may be NULL. */
struct job_variables {
    const char *mark; /* set in its jobs, and nowhere else */
    const char *id, *array_id, *task, *user, *reruns;
    const char *name, *queue, *account, *cpus, *nodes;
    const char *gpus, *node_gpus; /* the whole job's count, after any "TYPE:"; and this node's */
    const char *step;             /* it is 1 in the script, and another number in a parallel task */
    const char *file;             /* it gives the path of a ClassAd, which has the others */
    const char *no_value;         /* what the scheduler writes in one that does not apply */
};

/* Strings that each end in a NUL, as in /proc/PID/environ. */
struct variables {
    char *text;
    size_t size;
};

/* NULL if it is not among them, is empty, or has the `no_value` of `names`. */
const char *variables_find(const struct variables *variables, const struct job_variables *names,
                           const char *name);

/* If the scheduler keeps its variables in a file, replaces these with that file's. */
void variables_follow_file(struct variables *variables, const struct job_variables *names);

void variables_clear(struct variables *variables);
