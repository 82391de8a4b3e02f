/*
 * Passing the front's signals on to the job, unless it has had them already.
 *
 * A signal to the whole process group looks to the front just like one to it alone. The keeper is
 * in that group, and nobody has cause to signal it alone, so what it also receives is not relayed.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

#include "base/duration.h"

/* A signal that the front has received. */
struct signals_request {
    int number;
    bool queued; /* by sigqueue(), with `value` */
    uint64_t value;
    duration time;
};

struct relay {
    pid_t parent, job;
    int signals;              /* the keeper's signalfd, which does not block */
    unsigned witnessed[NSIG]; /* received by the keeper, and not yet by the front */
    duration last_witnessed;
};

/* A descriptor for reading every signal, all of which the caller has blocked; or -1. */
int signals_open(void);

/* The next signal, but for the kernel's news of a child. False if there is none. */
bool signals_read(int signals, struct signalfd_siginfo *info);

/* Takes note of the signals that the keeper has received. */
void signals_witness(struct relay *relay);

/* Forgets those that the front will never ask about. Returns when to call again, in ms, or -1. */
int signals_forget(struct relay *relay);

/* Signals the job if need be. It may wait a moment for the keeper's own copy. */
void signals_pass_on(struct relay *relay, const struct signals_request *request);

bool signals_is_stop_signal(int number);
