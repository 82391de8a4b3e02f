/* What the two looks at a job's end share: the one before its kill, and the one after. */
#pragma once

#include "act/respond.h"
#include "sched/node_jobs.h"
#include "watch/look.h"

/* Not under /var/log, which Ubuntu lets a group write. */
#define EPILOG_ROOT_DIRECTORY "/var/lib/hangdog"
#define EPILOG_REPORTS_KEPT 1000 /* in root's directory */

struct epilog {
    struct watch_settings watch;
    struct act_settings act;
    duration limit; /* for all of it */
    struct node_jobs node;
};

/* A watch of `view`, whose report has the name of `entry`. The caller frees it. */
struct watch *epilog_watch(const struct node_job *entry, const struct job *view,
                           const struct watch_settings *settings);

/* Saves the report, gives each finding a line on standard error, and prints them in full. */
void epilog_publish(const struct epilog *epilog, const struct node_job *entry,
                    const struct report *report);
