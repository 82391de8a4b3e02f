/* Threads that are alike: in one process, with the same state, role, wait and stack. */
#pragma once

#include "model/report.h"

/* The lowest few, and how many there are. */
struct group_holders {
    pid_vec first;
    size_t count;
};

struct group {
    const struct process *process;
    const struct thread *first;
    VEC(const struct thread *) threads; /* by tid */
    struct group_holders holders, outside_holders;
    const char *object; /* of the wait, if all share it: a pool's threads often have one each */
};

typedef VEC(struct group) group_vec;

/* Each returns groups by pid and first tid, which point into the snapshot. `tids` is a set. */
group_vec group_these(const struct snapshot *snapshot, const pid_vec *tids);
group_vec group_all_but(const struct snapshot *snapshot, const pid_vec *tids);

/* Moves each group up to follow the first that has the same stack. */
void group_gather_by_stack(group_vec *groups);

void group_vec_clear(group_vec *groups);
