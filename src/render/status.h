/* The state of several jobs at once, for a monitor or for many nodes side by side. */
#pragma once

#include <stdio.h>

#include "model/report.h"

/* The statuses of a Nagios plugin. */
enum roll_status {
    ROLL_FINE,
    ROLL_SUSPECT,
    ROLL_HUNG,
    ROLL_UNKNOWN,
};

struct roll_entry {
    const struct report *report;
    pid_t root;
};

struct roll {
    VEC(struct roll_entry) entries;
    bool incomplete; /* there may be jobs that it lacks */
};

/* The worst counts, and a known hang is worse than an unknown. */
enum roll_status roll_status(const struct roll *roll);

size_t roll_count(const struct roll *roll, enum verdict verdict);

/* "job 42.7 of alice", or "mono of alice". The caller owns it, and must clean it before output. */
char *roll_name_job(const struct report *report);

/* A sorted line for each finding, with no pids or times; or "ok". */
void roll_print_brief(FILE *out, const struct roll *roll);

/* A status line with performance data, and then the findings. */
void roll_print_nagios(FILE *out, const struct roll *roll);
