#include "os/supervised.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/vec.h"
#include "os/descriptors.h"
#include "os/stderr.h"

#define PIPE_SIZE 65536

struct aside {
    struct guard guard;
    int output[2], messages[2];
    int children; /* a signalfd for SIGCHLD */
    int error;    /* of a write to standard output */
};

static bool open_channels(struct aside *aside)
{
    sigset_t child;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child, NULL);
    aside->children = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
    return aside->children >= 0 && pipe(aside->output) == 0 && pipe(aside->messages) == 0 &&
           fcntl(aside->output[0], F_SETFL, O_NONBLOCK) == 0 &&
           fcntl(aside->messages[0], F_SETFL, O_NONBLOCK) == 0;
}

static void become_watcher(const struct aside *aside)
{
    guard_settle_in();
    /* Not even a SIGSTOP for hangdog's group may catch it holding another group's thread. */
    setpgid(0, 0);
    descriptors_silence(STDIN_FILENO);
    dup2(aside->output[1], STDOUT_FILENO);
    dup2(aside->messages[1], STDERR_FILENO);
    descriptors_keep(&aside->guard.timer, 1);
}

/* One read empties a pipe, so a last call after the watcher's end leaves nothing behind. */
static void copy_streams(struct aside *aside)
{
    char buffer[PIPE_SIZE];
    ssize_t size = read(aside->messages[0], buffer, sizeof buffer);

    if (size > 0)
        notice_write(buffer, (size_t)size);

    size = read(aside->output[0], buffer, sizeof buffer);
    if (size > 0) {
        if (fwrite(buffer, (size_t)size, 1, stdout) != 1 || fflush(stdout) != 0)
            aside->error = errno;
        aside->guard.give_up_at = 0; /* it may be late only because our reader is slow */
    }
}

static void stand_guard(struct aside *aside)
{
    struct guard *guard = &aside->guard;

    /* A kill that has begun is seen through, even if there is nowhere to report it. */
    while (guard->state == GUARD_WATCHING && (!aside->error || guard->notes->acting)) {
        struct pollfd events[] = {
            { aside->output[0], POLLIN, 0 },
            { aside->messages[0], POLLIN, 0 },
            { aside->children, POLLIN, 0 },
            {},
        };
        struct signalfd_siginfo info;
        int status;

        guard_poll(guard, events, ARRAY_COUNT(events), 0);
        if (read(aside->children, &info, sizeof info) > 0 &&
            waitpid(guard->watcher, &status, WNOHANG) > 0)
            guard_note_exit(guard, status);
        copy_streams(aside);
    }
    if (guard->state == GUARD_LOST)
        notice_say("cannot tell: the watcher %s", guard->fate);
    guard_abandon(guard);
}

int aside_run(int (*work)(const struct guard *guard, void *context), void *context,
              int failure_status)
{
    struct aside aside = { 0 };

    if (!open_channels(&aside) || guard_fork(&aside.guard) < 0) {
        diag_say("cannot start the watcher: %s", strerror(errno));
        return failure_status;
    }
    if (aside.guard.watcher == 0) {
        become_watcher(&aside);
        aside.guard.notes->status = work(&aside.guard, context);
        _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }

    stand_guard(&aside);
    errno = aside.error; /* main() words it */
    return aside.guard.state == GUARD_FINISHED ? aside.guard.notes->status : failure_status;
}
