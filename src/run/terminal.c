#include "run/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/descriptors.h"
#include "os/proc.h"
#include "os/subprocess.h"

#define FORWARDER_NAME "hd-terminal"
#define LONGEST_PAUSE (100 * MILLISECOND)
#define SHELL_DELAY (200 * MILLISECOND) /* for a shell to learn that a child has been continued */

/* It is never kept open, or its other end would not see the job close it. */
static int open_terminal(void)
{
    return open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool is_foreground(pid_t group)
{
    AUTO_CLOSE int fd = open_terminal();

    return tcgetpgrp(fd) == group;
}

/* True if `to` is now the foreground group. The terminal is taken from none but `from`. */
static bool hand_over(pid_t from, pid_t to)
{
    AUTO_CLOSE int fd = open_terminal();
    pid_t foreground = tcgetpgrp(fd);

    return foreground == to || (foreground == from && tcsetpgrp(fd, to) == 0);
}

/* The kernel sends these to the whole group of a process that uses the terminal in the background.
 */
static bool asks_for_terminal(int number)
{
    return number == SIGTTIN || number == SIGTTOU;
}

static bool resume(pid_t from, pid_t to)
{
    return hand_over(from, to) && kill(-to, SIGCONT) == 0;
}

static _Noreturn void forward_signals(pid_t parent, pid_t job)
{
    sigset_t all;

    prctl(PR_SET_NAME, FORWARDER_NAME);
    descriptors_release(NULL, 0);
    descriptors_silence(STDERR_FILENO);
    sigfillset(&all);
    for (siginfo_t info;;) {
        int number = sigwaitinfo(&all, &info);

        if (number > 0 && info.si_code == SI_KERNEL &&
            !(asks_for_terminal(number) && resume(parent, job)))
            kill(-parent, number);
    }
}

static void start_forwarder(struct terminal *terminal, pid_t job)
{
    pid_t parent = getpid();

    terminal->group = job;
    terminal->forwarder = subprocess_fork();
    if (terminal->forwarder == 0)
        forward_signals(parent, job);
    if (terminal->forwarder > 0)
        setpgid(terminal->forwarder, job);
}

struct terminal terminal_open(void)
{
    AUTO_CLOSE int fd = getpgrp() == getpid() ? open_terminal() : -1;

    return (struct terminal){ .opened_at = fd >= 0 ? duration_now() : 0 };
}

static bool has_own_group(const struct terminal *terminal, pid_t job)
{
    return terminal->opened_at && job && getpgid(job) == job && getsid(job) == getsid(0);
}

duration terminal_follow(struct terminal *terminal, pid_t job)
{
    if (!terminal->opened_at)
        return DURATION_MAX;

    if (has_own_group(terminal, job) && !terminal->reclaimed) {
        bool is_due = !terminal->group || is_foreground(getpid());
        struct proc_stat stat;

        if (!terminal->group)
            start_forwarder(terminal, job);

        /* A child may have been stopped already. The job's own stop is for terminal_undo_stop(). */
        if (is_due && hand_over(getpid(), job) && proc_read_stat(job, job, &stat) &&
            stat.state != 'T')
            kill(-job, SIGCONT);
    }

    /* Most commands that make a group do so at once. */
    return MIN(MILLISECOND + (duration_now() - terminal->opened_at) / 4, LONGEST_PAUSE);
}

bool terminal_undo_stop(struct terminal *terminal, pid_t job, int number)
{
    if (!has_own_group(terminal, job))
        return false;
    if (!terminal->group)
        start_forwarder(terminal, job);
    if (asks_for_terminal(number))
        return resume(getpid(), job);

    /* A session leader's group is orphaned, so Ctrl-Z does not stop it and no shell continues it.
     */
    return number == SIGTSTP && getsid(0) == getpid() && kill(-job, SIGCONT) == 0;
}

bool terminal_take_signal(struct terminal *terminal, const struct signalfd_siginfo *info)
{
    if (!terminal->group)
        return false;
    if (info->ssi_code == SI_KERNEL && asks_for_terminal((int)info->ssi_signo) &&
        resume(terminal->group, getpid())) {
        terminal->reclaimed = true;
        return true;
    }
    return terminal->forwarder > 0 && (pid_t)info->ssi_pid == terminal->forwarder;
}

void terminal_close(struct terminal *terminal)
{
    if (!terminal->group)
        return;

    /* Once it has been reaped, its id may be another's. */
    if (terminal->forwarder > 0 && waitpid(terminal->forwarder, NULL, WNOHANG) == 0)
        subprocess_abandon(terminal->forwarder);
    if (!hand_over(terminal->group, getpid()))
        return;

    sigset_t pending;
    sigpending(&pending);
    if (terminal->reclaimed || sigismember(&pending, SIGTTIN) || sigismember(&pending, SIGTTOU)) {
        /* A shell that sees the parent's exit before this continuation calls the pipeline stopped.
         */
        struct timespec pause = duration_to_timespec(SHELL_DELAY);

        kill(0, SIGCONT);
        nanosleep(&pause, NULL);
    }
}
