#include "run/launch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"

void launch_hold_signals(struct launch *launch)
{
    /*
     * A blocked signal is queued even if it is ignored. libc's own are ignored for the sake of the
     * watcher, in which sigprocmask() and pthread_create() unblock them.
     */
    launch->blocked = mask_change(SIG_SETMASK, MASK_ALL);
    launch->reserved = mask_ignore_reserved();
    launch->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

void launch_exec(const struct launch *launch)
{
    if (launch->start_pipe) {
        close(launch->start_pipe[1]);
        poll(&(struct pollfd){ launch->start_pipe[0], POLLIN, 0 }, 1, -1);
    }
    if (launch->ignores_children)
        signal(SIGCHLD, SIG_IGN);
    mask_reset(launch->reserved);
    mask_change(SIG_SETMASK, launch->blocked);

    const char *command = launch->argv[0];
    if (launch->argv0)
        launch->argv[0] = alloc_string(launch->argv0);
    execvp(command, launch->argv);

    int error = errno;
    diag_say("cannot run '%s': %s", command, strerror(error));
    if (launch->hint)
        diag_say("%s", launch->hint);
    _exit(error == ENOENT ? EXEC_NOT_FOUND : EXEC_CANNOT_RUN);
}
