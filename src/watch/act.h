/* What is done about a finding: say it, write the report, run the hook, end the job. */
#pragma once

#include "job/job.h"
#include "model/report.h"

#define ACT_COMMAND_LIMIT (60 * SECOND) /* for --on-hang and --done-if */
#define ACT_ENDED_STATUS 124            /* as timeout(1) */

struct act_settings {
    const char *report;   /* a file or a directory; NULL for none */
    const char *record;   /* a file for every look; NULL for none */
    const char *on_hang;  /* a shell command, or NULL */
    const char *done_if;  /* the same */
    enum confidence kill; /* the least that ends the job; CONFIDENCE_NONE: nothing does */
    int signal;
    duration kill_after;
    int hang_status;
};
