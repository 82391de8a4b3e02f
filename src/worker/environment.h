/*
 * What a job's environment asks of a sweep. Its owner wrote it, so it can only hold a sweep back.
 */
#pragma once

#include "job/job.h"

#define ENVIRONMENT_LIMIT (2 * SECOND)

struct job_overrides {
    duration patience; /* the longest HANGDOG_PATIENCE of any process, or 0 */
    bool spare;        /* it opts out of the kill, or might: see `fault` */
    char fault[160];   /* why its wishes are not known, or empty */
    char array_id[16]; /* Slurm's, or empty */
    char array_task[16], job_id[16];
};

/* An environment is in the job's memory, so a child reads it, within ENVIRONMENT_LIMIT. */
struct job_overrides environment_read_overrides(const struct job *job);
