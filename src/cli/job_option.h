/* The --job of `check` and `stacks`, in place of process ids. */
#pragma once

#include "cli/options.h"
#include "nodes/survey.h"

enum job_option_use {
    JOB_OPTION_FOR_VERDICT,
    JOB_OPTION_FOR_STACKS,
};

/* Starts the survey, which is all zeroes. False, with a message, if there is nothing to look at. */
bool job_option_begin(struct survey *survey, const struct options *options,
                      enum job_option_use use);

/* For --report. */
void job_option_save(const struct options *options, const struct report *report);
