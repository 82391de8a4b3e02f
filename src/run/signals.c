#include "run/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "os/proc.h"
#include "run/mask.h"

#define COPY_DELAY (20 * MILLISECOND)     /* a scheduler signals a job's processes one by one */
#define REQUEST_DELAY (250 * MILLISECOND) /* from the parent's reading a signal to its request */

int signals_open(void)
{
    sigset_t all;

    memset(&all, 0xff, sizeof all); /* sigfillset() leaves out libc's own */
    return signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool signals_read(int signals, struct signalfd_siginfo *info)
{
    while (read(signals, info, sizeof *info) == sizeof *info) {
        if ((info->ssi_signo != SIGCHLD || info->ssi_code <= SI_USER) &&
            (info->ssi_signo != SIGCONT || info->ssi_code != SI_TIMER))
            return true;
    }
    return false;
}

bool signals_is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

void signals_count_copies(struct signals_relay *relay)
{
    for (struct signalfd_siginfo info; signals_read(relay->signals, &info);) {
        if ((pid_t)info.ssi_pid != relay->parent) {
            relay->copies[info.ssi_signo]++;
            relay->last_copy_at = duration_now();
        }
    }
}

/* A copy may get no request: two signals can merge in the parent, or be sent to others only. */
duration signals_expire_copies(struct signals_relay *relay)
{
    if (!relay->last_copy_at)
        return DURATION_MAX;

    duration left = relay->last_copy_at + REQUEST_DELAY - duration_now();
    if (left > 0)
        return left;

    /* A parent that is stopped has yet to read its own. */
    uint64_t pending = proc_status_number(relay->parent, "ShdPnd:", 16);
    for (int number = 1; number < NSIG; number++) {
        if (!(pending & MASK_OF(number)))
            relay->copies[number] = 0;
    }
    relay->last_copy_at = 0;
    return DURATION_MAX;
}

static bool take_copy(struct signals_relay *relay, const struct signals_request *request)
{
    unsigned *count = &relay->copies[request->number];

    for (signals_count_copies(relay); *count == 0; signals_count_copies(relay)) {
        struct timespec left = duration_to_timespec(request->time + COPY_DELAY - duration_now());

        if (ppoll(&(struct pollfd){ relay->signals, POLLIN, 0 }, 1, &left, NULL) <= 0)
            return false;
    }
    --*count;
    return true;
}

/*
 * SIGCONT and the stop signals discard each other while pending, so the reaper can miss the first
 * of a quick pair. Once that is relayed, the second must be too, or they would change places.
 */
static void discard_opposites(struct signals_relay *relay, int sent)
{
    for (int number = 1; number < NSIG; number++) {
        if ((sent == SIGCONT && signals_is_stop(number)) ||
            (number == SIGCONT && signals_is_stop(sent)))
            relay->copies[number] = 0;
    }
}

void signals_pass_on(struct signals_relay *relay, const struct signals_request *request)
{
    if (take_copy(relay, request)) {
        /* A job that has made a group of its own would have led the parent's, but for hangdog. */
        if (getpgrp() == relay->parent && getpgid(relay->job) == relay->job)
            kill(-relay->job, request->number);
        return;
    }

    discard_opposites(relay, request->number);
    if (request->queued)
        sigqueue(relay->job, request->number,
                 (union sigval){ .sival_ptr = (void *)(uintptr_t)request->value });
    else
        kill(relay->job, request->number);
}
