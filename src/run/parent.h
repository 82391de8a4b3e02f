/*
 * Running a job under watch, as a chain of processes:
 *
 *     front -> watcher -> keeper -> job
 *
 * Under Yama only an ancestor may read the job, and yet a bug in the watcher must not cost the job.
 * So the front, which the shell or scheduler waits for, only stands in for the job: it takes its
 * signals, stops when it stops, and ends as it ends.
 */
#pragma once

#include "run/launch.h"
#include "watch/loop.h"

/* Returns the status to exit with, unless the job died of a signal: then so does the caller. */
int parent_run(struct launch *launch, const struct loop_plan *plan);
