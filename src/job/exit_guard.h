/*
 * A script that catches a signal and exits with 0 is recorded as a success. The guard lets its
 * handler run, and kills it at the moment when it asks to exit with 0.
 */
#pragma once

#include "job/job.h"

/*
 * Returns the guard's process, once that is tracing the job's root; or 0 if it cannot. End it with
 * subprocess_abandon(). The root runs on by itself if the guard dies.
 */
pid_t exit_guard_start(const struct job *job);
