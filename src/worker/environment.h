/* What a job's environment asks of hangdog. It is in the job's memory, so a worker reads it. */
#pragma once

#include "job/job.h"
#include "worker/wire.h"

#define ENVIRONMENT_LIMIT (2 * SECOND)

/* The names of the scheduler's variables. NULL: it has none. */
struct id_variables {
    const char *id, *array_id, *task;
};

/* Takes about ENVIRONMENT_LIMIT at most. A job whose environment cannot be read is spared. */
struct job_overrides environment_read_overrides(const struct job *job, struct id_variables names);

/* Warns if they are not wholly known. */
void environment_warn(struct snapshot *snapshot, const struct job_overrides *overrides);

/* The worker's side. */
_Noreturn void environment_serve(struct wire *in, struct wire *out);

/* Adds what one process's open `environ` file says. */
void environment_parse(struct job_overrides *overrides, int fd, struct id_variables names);
