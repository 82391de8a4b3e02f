/* The state of several jobs at once, for a monitor or for many nodes side by side. */
#pragma once

#include <stdio.h>

#include "model/report.h"

/* The statuses of a Nagios plugin. */
enum status_code {
    STATUS_FINE,
    STATUS_SUSPECT,
    STATUS_HUNG,
    STATUS_UNKNOWN,
};

struct status_summary {
    VEC(const struct report *) reports;
    bool incomplete; /* there may be jobs that it lacks */
};

/* The worst counts, and a known hang is worse than an unknown. */
enum status_code status_code(const struct status_summary *summary);

size_t status_count(const struct status_summary *summary, enum verdict verdict);

/* "job 42.7 of alice", or "mono of alice". The caller owns it, and must clean it before output. */
char *status_name_job(const struct report *report);

/* A sorted line for each finding, with no pids or times; or "ok". */
void status_print_brief(FILE *out, const struct status_summary *summary);

/* A status line with performance data, and then the findings. */
void status_print_nagios(FILE *out, const struct status_summary *summary);
