/* The profiles of `stacks`: of running processes, or of a command that it starts. */
#pragma once

#include "cli/targets.h"

/* How much could be read. These are also the exit statuses of `stacks`. */
enum coverage {
    COVERAGE_COMPLETE,
    COVERAGE_PARTIAL,
    COVERAGE_NOTHING,
};

/* In the watcher: samples the jobs up to the options' limits, and prints one profile of them all.
 */
enum coverage profiling_run(const struct options *options, const watched_vec *jobs);

/* Runs the operands as `run` would, prints their profile, and returns the status to exit with. */
int profiling_run_command(const struct options *options);
