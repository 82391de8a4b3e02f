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

struct supervised {
    struct supervisor supervisor;
    int output[2], messages[2];
    int children; /* a signalfd for SIGCHLD, and for SIGINT if that is held */
    bool keeps_input;
    int error; /* of a write to standard output */
};

static void mask_interrupt(int how)
{
    sigset_t interrupt;

    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(how, &interrupt, NULL);
}

void supervised_hold_interrupt(void)
{
    struct sigaction action;

    if (sigaction(SIGINT, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        mask_interrupt(SIG_BLOCK);
}

static void take_signals(struct supervised *supervised)
{
    struct supervisor *supervisor = &supervised->supervisor;
    int status;

    for (struct signalfd_siginfo info; read(supervised->children, &info, sizeof info) > 0;) {
        if (info.ssi_signo == SIGINT) {
            supervisor->shared->interrupted = true;
            mask_interrupt(SIG_UNBLOCK);
        } else if (waitpid(supervisor->watcher, &status, WNOHANG) > 0) {
            supervisor_note_exit(supervisor, status);
        }
    }
}

static bool open_channels(struct supervised *supervised)
{
    sigset_t child;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child, NULL);
    sigaddset(&child, SIGINT);
    supervised->children = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
    return supervised->children >= 0 && pipe(supervised->output) == 0 &&
           pipe(supervised->messages) == 0 &&
           fcntl(supervised->output[0], F_SETFL, O_NONBLOCK) == 0 &&
           fcntl(supervised->messages[0], F_SETFL, O_NONBLOCK) == 0;
}

static void become_watcher(const struct supervised *supervised)
{
    supervisor_prepare_watcher();
    /* Not even a SIGSTOP for hangdog's group may catch it holding another group's thread. */
    setpgid(0, 0);
    if (!supervised->keeps_input)
        descriptors_silence(STDIN_FILENO);
    dup2(supervised->output[1], STDOUT_FILENO);
    dup2(supervised->messages[1], STDERR_FILENO);
    descriptors_keep(&supervised->supervisor.timer, 1);
}

/* One read empties a pipe, so a last call after the watcher's end leaves nothing behind. */
static void copy_streams(struct supervised *supervised)
{
    char buffer[PIPE_SIZE];
    ssize_t size = read(supervised->messages[0], buffer, sizeof buffer);

    if (size > 0)
        stderr_write(buffer, (size_t)size);

    size = read(supervised->output[0], buffer, sizeof buffer);
    if (size > 0) {
        if (fwrite(buffer, (size_t)size, 1, stdout) != 1 || fflush(stdout) != 0)
            supervised->error = errno;
        supervised->supervisor.give_up_at = 0; /* it may be late only because our reader is slow */
    }
}

static void supervise(struct supervised *supervised)
{
    struct supervisor *supervisor = &supervised->supervisor;

    /* A kill that has begun is finished, even if there is nowhere to report it. */
    while (supervisor->state == SUPERVISOR_WATCHING &&
           (!supervised->error || supervisor->shared->acting)) {
        struct pollfd events[] = {
            { supervised->output[0], POLLIN, 0 },
            { supervised->messages[0], POLLIN, 0 },
            { supervised->children, POLLIN, 0 },
            {},
        };

        supervisor_poll(supervisor, events, ARRAY_COUNT(events), 0);
        take_signals(supervised);
        copy_streams(supervised);
    }
    if (supervisor->state == SUPERVISOR_LOST)
        stderr_say("cannot tell: the watcher %s", supervisor->how_lost);
    supervisor_abandon(supervisor);
}

static int run(struct supervised supervised,
               int (*work)(const struct supervisor *supervisor, void *context), void *context,
               int failure_status, pid_t *lost_at)
{
    if (!open_channels(&supervised) || supervisor_fork(&supervised.supervisor) < 0) {
        diag_say("cannot start the watcher: %s", strerror(errno));
        return failure_status;
    }
    if (supervised.supervisor.watcher == 0) {
        become_watcher(&supervised);
        supervised.supervisor.shared->status = work(&supervised.supervisor, context);
        _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }

    supervise(&supervised);
    if (supervised.supervisor.shared->interrupted)
        raise(SIGINT);
    if (lost_at)
        *lost_at = supervised.supervisor.shared->job;
    errno = supervised.error; /* main() words it */
    return supervised.supervisor.state == SUPERVISOR_FINISHED ? supervised.supervisor.shared->status
                                                              : failure_status;
}

int supervised_run(int (*work)(const struct supervisor *supervisor, void *context), void *context,
                   int failure_status, pid_t *lost_at)
{
    return run((struct supervised){ 0 }, work, context, failure_status, lost_at);
}

int supervised_serve(int (*work)(const struct supervisor *supervisor, void *context), void *context,
                     int failure_status)
{
    return run((struct supervised){ .keeps_input = true }, work, context, failure_status, NULL);
}
