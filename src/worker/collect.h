/* The watcher's side of an examination. */
#pragma once

#include "worker/examination.h"
#include "worker/worker.h"

/* Runs a worker, and takes its results into the snapshot as they come. See worker_finish(). */
const char *collect_results(struct workers *workers, struct examination *examination,
                            const struct credentials *credentials, duration deadline);
