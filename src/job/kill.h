/* Ending every process of a job, and no other. */
#pragma once

#include "base/duration.h"
#include "job/job.h"

/* How long SIGKILL is given to work. Freeing a large memory takes seconds. */
#define KILL_LIMIT (10 * SECOND)

/*
 * Sends `signal` to the job's processes, and SIGKILL to all that there are after `grace`. Returns
 * when they are gone, or KILL_LIMIT later, having appended those that are not to `survivors`.
 */
void job_kill(const struct job *job, int signal, duration grace, pid_vec *survivors);
