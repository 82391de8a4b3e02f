/* What the watcher does for a sampler's worker, which has no privilege and is no ancestor. */
#pragma once

#include "worker/worker.h"

/* Whether the kernel would refuse a worker what service_sight() reads. */
bool service_is_needed(void);

/* These read the rest of a request about one of `pids`, and answer it. */
void service_open_trap(struct worker *worker, const pid_vec *pids);
void service_sight(struct worker *worker, const pid_vec *pids, enum stop_policy policy);
