/* What the two looks at a job's end share: the one before its kill, and the one after. */
#pragma once

#include "act/respond.h"
#include "sched/node_jobs.h"
#include "watch/look.h"

/* Not under /var/log, which Ubuntu lets a group write. */
#define PARTING_ROOT_DIRECTORY "/var/lib/hangdog"
#define PARTING_REPORTS_KEPT 1000 /* in root's directory */

struct parting {
    struct watch_settings watch;
    struct act_settings act;
    duration limit; /* for all of it */
    struct census census;
};

/* A watch of `view`, whose report has the name of `entry`. The caller frees it. */
struct watch *parting_watch(const struct census_job *entry, const struct job *view,
                            const struct watch_settings *settings);

/* Saves the report, gives each finding a line on standard error, and prints them in full. */
void parting_publish(const struct parting *parting, const struct census_job *entry,
                     const struct report *report);
