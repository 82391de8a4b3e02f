/*
 * Passing the parent's signals on to the job, unless it has had them already.
 *
 * A signal to the whole process group looks to the parent just like one to it alone. The reaper is
 * in that group, and is seldom signalled alone, so a signal of which it has a copy is not relayed.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

#include "base/duration.h"

#define SIGNALS_CHECK_INTERVAL SECOND /* between checks for a process that has been stopped */

/* A signal that the parent has received. */
struct signals_request {
    int number;
    bool queued; /* by sigqueue(), with `value` */
    uint64_t value;
    duration time;
};

struct signals_relay {
    pid_t parent, job;
    int signals;           /* the reaper's signalfd, which does not block */
    unsigned copies[NSIG]; /* received by the reaper, and not yet by the parent */
    duration last_copy_at;
};

/* A descriptor for reading every signal, all of which the caller has blocked; or -1. */
int signals_open(void);

/* The next signal, skipping the kernel's own SIGCHLD and a waker's SIGCONT. False if there is none.
 */
bool signals_read(int signals, struct signalfd_siginfo *info);

/* SIGTSTP, SIGTTIN or SIGTTOU. */
bool signals_is_stop(int number);

/* Counts the signals that the reaper has received. */
void signals_count_copies(struct signals_relay *relay);

/* Drops those for which no request will come. Returns how soon to call it again. */
duration signals_expire_copies(struct signals_relay *relay);

/* Signals the job if need be. It may wait a moment for the reaper's own copy. */
void signals_pass_on(struct signals_relay *relay, const struct signals_request *request);
