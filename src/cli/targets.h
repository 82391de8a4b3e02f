/* The PID operands of `check` and `stacks`. */
#pragma once

#include "cli/options.h"
#include "watch/loop.h"

struct targets {
    const struct options *options;
    pid_vec pids; /* as given, without repeats */
    watched_vec jobs;
};

/* The two steps by themselves. Each is false after a message. */
bool targets_read(pid_vec *pids, const struct options *options);
bool targets_find_root(struct job *job, pid_t pid);

/*
 * Reads the operands, each of which may be a list as pgrep prints it, and returns the result of
 * work(), which runs in a watcher. If either step fails, it says so and returns `failure_status`.
 */
int targets_supervise(const struct options *options,
                      int (*work)(const struct supervisor *supervisor, void *targets),
                      int failure_status);

/* In the watcher: adds a job for each live process, with `context`. False if any had a message. */
bool targets_start(struct targets *targets, enum job_extent extent,
                   const struct watch_settings *settings, const struct supervisor *supervisor,
                   void *context);

/* False, with a message, if --report names one file for that many jobs. */
bool targets_check_report(const struct options *options, size_t count);
