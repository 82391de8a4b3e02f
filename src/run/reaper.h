/*
 * The processes of `run` are: parent -> watcher -> reaper -> job. The reaper starts the job, and is
 * the subreaper of its orphans. It has its own socket to the parent, so that the job's signals and
 * exit status do not depend on the watcher.
 */
#pragma once

#include "job/job.h"
#include "run/launch.h"

/*
 * From the reaper to the parent, which sends back a struct signals_request for each signal. One for
 * SIGSTOP, which the parent cannot receive, asks that it be stopped if the job still is.
 */
struct reaper_message {
    pid_t reaper, job;
    int code;   /* 0 for the job's start, and then as the si_code of SIGCHLD */
    int status; /* as si_status */
};

/*
 * Forks the reaper, which starts the command, and fills in `job`. `parent_link` is one end of a
 * SOCK_SEQPACKET pair whose other end is the parent's; if that is closed, the command is killed.
 * Returns a descriptor that becomes readable when the command has ended, or -1 with a message.
 */
int reaper_start(const struct launch *launch, pid_t parent, int parent_link, struct job *job);

/* Once the command has ended: whether it exited with status 0. */
bool reaper_has_seen_success(int link);

/*
 * The reaper adopts orphans until this call, which closes that descriptor. It lives as long as the
 * command, which may be unkillable, so it is the parent that waits for it.
 */
void reaper_dismiss(int link);

/*
 * In the parent: continues the reaper if it is stopped, since the parent is not and so their group
 * is not. False if the job has ended and the reaper was killed instead, for the parent to reap
 * both.
 */
bool reaper_keep_running(const struct reaper_message *latest);
