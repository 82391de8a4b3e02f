/* The PID operands of `check` and `stacks`. */
#pragma once

#include "cli/options.h"
#include "watch/loop.h"

struct targets {
    pid_vec pids; /* as given, without repeats */
    VEC(struct subject) subjects;
};

/* Reads the operands, each of which may be a list as pgrep prints it. False, with a message. */
bool targets_read(struct targets *targets, const struct options *options);

/* In the watcher: starts a subject for each live process. False if any had a message instead. */
bool targets_start(struct targets *targets, enum job_extent extent, const struct loop_plan *plan);

void targets_clear(struct targets *targets);
