/*
 * Watching processes that hangdog did not start. The work is done in a child that holds none of
 * the caller's descriptors: if it sticks in the kernel, the caller's pipes still reach their end.
 */
#pragma once

#include "os/supervisor.h"

/*
 * Calls work() in a watcher, copies its output and messages to the caller's, and returns its
 * result. If the watcher is lost, it says so and returns `failure_status`; `lost_at`, unless NULL,
 * then gets the root of the job that it was looking at, or 0.
 */
int supervised_run(int (*work)(const struct supervisor *supervisor, void *context), void *context,
                   int failure_status, pid_t *lost_at);

/* The same for a watcher that reads the caller's standard input. */
int supervised_serve(int (*work)(const struct supervisor *supervisor, void *context), void *context,
                     int failure_status);

/* Before that: a first SIGINT then only sets `interrupted`, and takes effect when the work is done.
 */
void supervised_hold_interrupt(void);
