/*
 * The keeper: the job's parent, and the subreaper of its orphans. It talks to the front directly,
 * so that the job's signals and exit status do not depend on the watcher that stands between them.
 */
#pragma once

#include "job/job.h"
#include "run/launch.h"

/* What the keeper sends to the front. The front sends it a struct signals_request for each signal.
 */
struct reaper_message {
    pid_t reaper, job;
    int code;   /* 0 for the job's start, and then as the si_code of SIGCHLD */
    int status; /* as si_status */
};

/*
 * Forks the keeper, which starts the command, and fills in `job`. `parent_link` is one end of a
 * SOCK_SEQPACKET pair whose other end is the front's; if that is closed, the command is killed.
 * Returns a descriptor that becomes readable when the command has ended, or -1 with a message.
 */
int reaper_start(const struct launch *launch, pid_t parent, int parent_link, struct job *job);

/*
 * The keeper holds on to orphans until this call, which closes that descriptor. It stays for as
 * long as the command does, which may be past killing, so reaping it is left to the front.
 */
void reaper_dismiss(int link);
