/*
 * The watcher's side of a worker. Reading the job's memory and files can block past SIGKILL, and
 * parsing them can crash, so a process that can be abandoned does it.
 */
#pragma once

#include "worker/examine.h"

/* Workers that were killed and have yet to die. */
struct workers {
    pid_vec abandoned;
};

/*
 * Runs a worker, and takes its results into the examination's report as they come. Returns NULL,
 * or why it did not finish: a static string that follows "the worker ".
 */
const char *worker_run(struct workers *workers, struct examination *examination, duration deadline);

/* The one such reason that a retry with less to read may get past. */
extern const char worker_crashed[];

void workers_clear(struct workers *workers);
