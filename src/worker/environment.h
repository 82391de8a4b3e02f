/* What a job's environment asks of hangdog. It is in the job's memory, so a worker reads it. */
#pragma once

#include "job/job.h"
#include "job/variables.h"
#include "worker/worker.h"

#define ENVIRONMENT_LIMIT (2 * SECOND)

/*
 * Takes about ENVIRONMENT_LIMIT at most. A job whose environment cannot be read is spared. With
 * `names`, which may be NULL, it also reads what the root's environment says of the job. So may
 * `idle` be.
 */
struct job_overrides environment_read_overrides(const struct job *job,
                                                const struct job_variables *names,
                                                struct idle_workers *idle);

/* Warns if they are not wholly known. */
void environment_warn(struct snapshot *snapshot, const struct job_overrides *overrides);

/* The worker's side. It closes the descriptors. */
void environment_serve(struct wire *in, struct wire *out, const struct link_fds *fds);

/* Adds what one process's open `environ` file says. */
void environment_parse(struct job_overrides *overrides, int fd, const struct job_variables *names);
