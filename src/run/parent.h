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

#include "run/launch.h"
#include "watch/watched.h"

/* Returns the status to exit with, unless the job died of a signal: then so does the caller. */
int parent_run(struct launch *launch, const struct watch_settings *settings);
