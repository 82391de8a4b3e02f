/*
 * Running a job under watch, as a chain of processes:
 *
 *     parent -> watcher -> reaper -> job
 *
 * Under Yama only an ancestor may read the job, and yet a bug in the watcher must not cost the job.
 * So the parent, which the shell or scheduler waits for, only mirrors the job: it takes its
 * signals, stops when it stops, and ends as it ends.
 */
#pragma once

#include "os/supervisor.h"
#include "run/launch.h"

/* The watcher. It starts the reaper, to which it gives `reaper_link`, and does not return. */
typedef void watcher_main(struct launch *launch, const struct supervisor *supervisor,
                          int reaper_link, const void *context);

/* Returns the status to exit with, unless the job died of a signal: then so does the caller. */
int parent_run(struct launch *launch, watcher_main *watch, const void *context);
