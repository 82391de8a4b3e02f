/* What the two looks at a job's end share: the one before its kill, and the one after. */
#pragma once

#include "watch/loop.h"

/* Not under /var/log, which Ubuntu lets a group write. */
#define EPILOG_ROOT_DIRECTORY "/var/lib/hangdog"
#define EPILOG_REPORTS_KEPT 1000 /* in root's directory */
#define EPILOG_INTERVAL (SECOND / 4)

struct epilog {
    struct watch_settings watch;
    duration limit; /* for all of it */
    const struct supervisor *supervisor;
    struct node_jobs node;
};

/* A watch of `job`, which it takes over, under the name of `entry`. The caller frees it. */
struct watched *epilog_watch(const struct epilog *epilog, const struct node_job *entry,
                             struct job job, duration patience);

/* Has the event judged, and acts on that. */
void epilog_respond(struct watched *watched, struct event event);
