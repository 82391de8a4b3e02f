/*
 * The report that `run` leaves when it is sent SIGTERM, as at a scheduler's time limit. The job
 * gets the signal at once and cannot be read any more, so its stacks are kept while it is quiet.
 */
#pragma once

#include "watch/watched.h"

struct kept_stack {
    pid_t tid;
    const struct stack *stack;
};

/* All zeroes while the job has not been quiet for long. */
struct termination {
    struct catalog *catalog;
    VEC(struct kept_stack) stacks; /* by tid */
    bool is_reported;
};

/* After each look. It may make one more, which stops no thread. */
void termination_prepare(struct termination *termination, struct watched *watched);

/* Writes the report, unless the job was not quiet or has itself sent the signal. */
void termination_report(struct termination *termination, struct watched *watched, pid_t sender);
