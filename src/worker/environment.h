/*
 * What a job's environment asks of a sweep. Its owner wrote it, so it can only hold a sweep back.
 */
#pragma once

#include "job/job.h"
#include "model/policy.h"

#define ENVIRONMENT_LIMIT (2 * SECOND)

/* An environment is in the job's memory, so a child reads it, within ENVIRONMENT_LIMIT. */
struct job_overrides environment_read_overrides(const struct job *job);
