/* What the user, the site and the job ask of hangdog. */
#pragma once

#include "model/judgement.h"

/* When a thread may be stopped to read its registers. */
enum stop_policy {
    STOP_NEVER,
    STOP_SAFE,
    STOP_ALWAYS,
};
extern const struct names stop_policy_names;

/* For one job: the options, and then the overrides that the job is allowed. */
struct policy {
    duration patience;
    enum confidence kill; /* the least that ends the job; CONFIDENCE_NONE: nothing does */
    int signal;
    duration kill_after;
    bool dry_run;
    bool heeds_overrides; /* the job may lengthen the patience or refuse the kill */
};

/* What a job's environment asks. Its owner wrote it, so it can only hold hangdog back. */
struct job_overrides {
    duration patience; /* the longest HANGDOG_PATIENCE of any process, or 0 */
    bool spare;        /* it opts out of the kill, or might: see `fault` */
    char fault[160];   /* why they are not known, or empty */
    char array_id[16]; /* Slurm's, or empty */
    char array_task[16], job_id[16];
};

/* Why they exempt the job from --kill, or NULL. */
const char *job_overrides_exemption(const struct job_overrides *overrides);
