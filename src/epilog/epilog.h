/* The two looks at a job's end, which run in a watcher: before its kill, and after. */
#pragma once

#include "watch/loop.h"

/* Not under /var/log, which Ubuntu lets a group write. */
#define EPILOG_ROOT_DIRECTORY "/var/lib/hangdog"
#define EPILOG_INTERVAL (SECOND / 4)

struct epilog {
    struct watch_settings watch;
    duration limit; /* for all of it */
    bool may_kill;  /* the policy's `end` is about hung jobs, and only ever spares leftovers */
    const struct supervisor *supervisor;
    struct node_jobs node;
};

/* Saves the stacks and a verdict of the job that `pid` leads. It kills nothing. */
void epilog_before_kill(struct epilog *epilog, pid_t pid);

/* Reports the processes that have outlived the job, and ends them if it may. */
void epilog_find_leftovers(struct epilog *epilog);

/* A watch of `job`, which it takes over, under the name of `entry`. The caller frees it. */
struct watched *epilog_watch(const struct epilog *epilog, const struct node_job *entry,
                             struct job job, duration patience);

/* Has the event judged, and acts on that. */
void epilog_respond(struct watched *watched, struct event event);
