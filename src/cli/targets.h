/* The PID operands of `check` and `stacks`. */
#pragma once

#include "cli/options.h"
#include "watch/loop.h"

struct targets {
    pid_vec pids; /* as given, without repeats */
    watched_vec jobs;
};

/* Reads the operands, each of which may be a list as pgrep prints it. False, with a message. */
bool targets_read(struct targets *targets, const struct options *options);

/* In the watcher: adds a job for each live process, with `context`. False if any had a message. */
bool targets_start(struct targets *targets, enum job_extent extent,
                   const struct watch_settings *settings, const struct supervisor *supervisor,
                   void *context);

void targets_clear(struct targets *targets);
