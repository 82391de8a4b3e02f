#include "run/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"

#define COPY_DELAY (20 * MILLISECOND)     /* a scheduler signals a job's processes one by one */
#define REQUEST_DELAY (250 * MILLISECOND) /* from the front's reading a signal to its request */

int signals_open(void)
{
    sigset_t all;

    sigfillset(&all);
    return signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool signals_read(int signals, struct signalfd_siginfo *info)
{
    while (read(signals, info, sizeof *info) == sizeof *info) {
        if (info->ssi_signo != SIGCHLD || info->ssi_code <= SI_USER)
            return true;
    }
    return false;
}

bool signals_is_stop_signal(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

void signals_witness(struct relay *relay)
{
    for (struct signalfd_siginfo info; signals_read(relay->signals, &info);) {
        if ((pid_t)info.ssi_pid != relay->parent) {
            relay->witnessed[info.ssi_signo]++;
            relay->last_witnessed = duration_now();
        }
    }
}

/*
 * Two signals that the keeper saw apart may have merged in the front, or never been meant for it.
 */
int signals_forget(struct relay *relay)
{
    if (!relay->last_witnessed)
        return -1;

    duration left = relay->last_witnessed + REQUEST_DELAY - duration_now();
    if (left > 0)
        return (int)(left / MILLISECOND) + 1;

    /* A front that is stopped has yet to read its own. */
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", relay->parent);
    uint64_t pending = status ? proc_number(status, "ShdPnd:", 16) : 0;
    for (int number = 1; number < NSIG; number++) {
        if (!(pending >> (number - 1) & 1))
            relay->witnessed[number] = 0;
    }
    relay->last_witnessed = 0;
    return -1;
}

static bool was_witnessed(struct relay *relay, const struct signals_request *request)
{
    unsigned *count = &relay->witnessed[request->number];

    for (signals_witness(relay); *count == 0; signals_witness(relay)) {
        struct timespec left = duration_to_timespec(request->time + COPY_DELAY - duration_now());

        if (ppoll(&(struct pollfd){ relay->signals, POLLIN, 0 }, 1, &left, NULL) <= 0)
            return false;
    }
    --*count;
    return true;
}

/*
 * SIGCONT and the stop signals discard each other while pending, so the keeper can miss the first
 * of a quick pair. Once that is relayed, the second must be too, or they would change places.
 */
static void forget_opposites(struct relay *relay, int sent)
{
    for (int number = 1; number < NSIG; number++) {
        if ((sent == SIGCONT && signals_is_stop_signal(number)) ||
            (number == SIGCONT && signals_is_stop_signal(sent)))
            relay->witnessed[number] = 0;
    }
}

void signals_pass_on(struct relay *relay, const struct signals_request *request)
{
    if (was_witnessed(relay, request)) {
        /* A job that has made a group of its own would have led the front's, but for hangdog. */
        if (getpgrp() == relay->parent && getpgid(relay->job) == relay->job)
            kill(-relay->job, request->number);
        return;
    }

    forget_opposites(relay, request->number);
    if (request->queued)
        sigqueue(relay->job, request->number,
                 (union sigval){ .sival_ptr = (void *)(uintptr_t)request->value });
    else
        kill(relay->job, request->number);
}
