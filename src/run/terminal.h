/*
 * The terminal of a job that makes itself a group leader, as timeout(1) does.
 *
 * Unwatched, the command would lead the shell's group already, and its setpgid() would change
 * nothing. Here it splits that group in two: the job's, and the parent's with the rest of the
 * pipeline. They are made to act as one. The terminal goes to whichever asks for it, and a process
 * in the job's group, the forwarder, copies the terminal's signals to the parent's.
 *
 * All this is done by the parent, which has blocked SIGTTOU.
 */
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

#include "base/duration.h"

struct terminal {
    duration opened_at; /* 0 unless the parent leads a group that has a terminal */
    pid_t group;        /* the job's own, once it has one */
    pid_t forwarder;
    bool reclaimed; /* the pipeline has asked for it, so the job must ask too */
};

struct terminal terminal_open(void);

/*
 * Gives the job the terminal if it has a group of its own and the parent's is in the foreground.
 * The kernel announces neither, so this returns how soon to call it again, or DURATION_MAX.
 */
duration terminal_follow(struct terminal *terminal, pid_t job);

/* True if the job has been continued, since that signal stopped it only for having its own group.
 */
bool terminal_undo_stop(struct terminal *terminal, pid_t job, int number);

/* True if the parent's signal comes of there being two groups, and is not to be passed on. */
bool terminal_take_signal(struct terminal *terminal, const struct signalfd_siginfo *info);

/* Once the job has ended: gives the terminal back to the parent's group. */
void terminal_close(struct terminal *terminal);
