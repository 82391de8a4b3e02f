/*
 * The watcher, and its parent, which supervises it. On a sick node any read can block for ever, so
 * the watcher rearms a shared timer before each step, and its parent kills it on expiry.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/duration.h"

#define SUPERVISOR_STEP_LIMIT (60 * SECOND) /* for a look, or any other step */
#define SUPERVISOR_GRACE (2 * SECOND) /* in case it is late only because both were suspended */
#define SUPERVISOR_NO_STATUS (-1)

enum supervisor_state {
    SUPERVISOR_WATCHING,
    SUPERVISOR_FINISHED, /* the watcher has done its work */
    SUPERVISOR_LOST,     /* it died or was abandoned */
};

/* In memory that both see. The watcher writes all but the last two. */
struct supervisor_shared {
    _Atomic int status;           /* for hangdog to exit with, or SUPERVISOR_NO_STATUS */
    _Atomic bool is_retryable;    /* it ended the job for a hang, and nothing of that is left */
    _Atomic bool acting;          /* it is acting on a finding, and is worth waiting for */
    _Atomic bool reporting_crash; /* the same, for its crash reporter */
    _Atomic bool owes_output; /* it prints after the job's end, so a signal before is the job's */
    _Atomic pid_t job;        /* the root of the one that it is looking at, or 0 */
    _Atomic pid_t terminator; /* who sent the parent its latest SIGTERM */
    _Atomic bool interrupted; /* someone has asked for an end, and will not wait for a hook */
};

struct supervisor {
    pid_t watcher;
    int timer;
    struct supervisor_shared *shared;
    enum supervisor_state state;
    duration give_up_at; /* 0 unless the timer has expired */
    char how_lost[96];   /* SUPERVISOR_LOST: "was killed by signal 9 (Killed)" */
};

/* Like fork(). The timer starts at SUPERVISOR_STEP_LIMIT. */
pid_t supervisor_fork(struct supervisor *supervisor);

/* In the watcher, once any job has been started: sets its signals, limits and OOM score. */
void supervisor_prepare_watcher(void);

/* In the watcher: its next call of this, or its exit, will come within this time. */
void supervisor_allow(const struct supervisor *supervisor, duration within);

/*
 * In the parent: poll() until `deadline` (0 for none), which also ends when the watcher is lost.
 * The last of `events` is left for this function to fill in. One of the others must wake the
 * caller on SIGCHLD, and the caller passes the watcher's wait status to supervisor_note_exit().
 */
void supervisor_poll(struct supervisor *supervisor, struct pollfd *events, size_t count,
                     duration deadline);
void supervisor_note_exit(struct supervisor *supervisor, int status);

/* Kills the watcher, if it is still there. */
void supervisor_abandon(struct supervisor *supervisor);
