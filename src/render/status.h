/* The state of several jobs at once, for a monitor or for many nodes side by side. */
#pragma once

#include "render/render.h"

/* The statuses of a Nagios plugin. */
enum exit_status {
    STATUS_FINE,
    STATUS_SUSPECT,
    STATUS_HUNG,
    STATUS_UNKNOWN,
};

struct status_summary {
    VEC(const struct report *) reports;
    bool incomplete; /* there may be jobs that it lacks */
    bool has_asked_scheduler, is_scheduler_down;
    bool has_waste;
    double wasted_core_seconds, wasted_gpu_seconds; /* the totals of the site's ledgers */
};

/* "job 42.7 of alice", or "mono of alice". The caller owns it, and must clean it before output. */
char *status_name_job(const struct report *report);

/*
 * Prints the formats for which render_report() prints nothing. It empties the summary, and returns
 * the status of the worst job.
 */
enum exit_status status_print(FILE *out, struct status_summary *summary, enum format format);
