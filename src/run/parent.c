#include "run/parent.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "os/descriptors.h"
#include "os/privilege.h"
#include "os/stderr.h"
#include "os/subprocess.h"
#include "os/waker.h"
#include "run/inputs.h"
#include "run/reaper.h"
#include "run/signals.h"
#include "run/terminal.h"
#include "sample/crashed.h"
#include "watch/request.h"

#define FINISHING_TIME SECOND /* for the watcher to finish a look at a job that has ended */

/* The reaper wakes sooner, and by then has said whether the job is stopped too. */
#define WAKE_DELAY (4 * SIGNALS_CHECK_INTERVAL)

struct parent {
    struct supervisor supervisor;
    struct terminal terminal;
    struct waker waker;
    int signals;
    int report_signal;
    int link;                      /* to the reaper; -1 once that has gone */
    struct reaper_message message; /* the latest; no `job` until it has started */
    duration ended_at;             /* 0 while the job lives */
    bool warned;                   /* that the job is no longer watched */
    bool traced;                   /* the job cannot do without a watcher that runs */
};

/*
 * A job can stop the parent and kill or stop all who would continue it, in any order. So the waker
 * rests only while the parent is meant to be stopped, and has a reaper to continue it.
 */
static void set_waker(struct parent *parent)
{
    if (parent->message.code == CLD_STOPPED && parent->link >= 0)
        waker_disarm(&parent->waker);
    else if (waker_arm(&parent->waker, WAKE_DELAY) &&
             parent->supervisor.state == SUPERVISOR_WATCHING)
        kill(parent->supervisor.watcher, SIGCONT); /* their group was stopped, but not the job */
}

static void warn_unwatched(struct parent *parent, const char *who, const char *how_lost)
{
    if (parent->message.job && !parent->ended_at && !parent->warned) {
        parent->warned = true;
        stderr_say("the %s %s; the job runs on unwatched", who, how_lost);
    }
}

/* Delivers a pending signal with its default action. */
static void take_default_action(int number)
{
    mask_reset(MASK_OF(number));
    mask_change(SIG_UNBLOCK, MASK_OF(number));
    mask_change(SIG_BLOCK, MASK_OF(number));
}

/* A later message comes before the reaper's SIGCONT, and a SIGCONT discards a pending stop. */
static void stop_like_job(struct parent *parent, int number)
{
    if (terminal_undo_stop(&parent->terminal, parent->message.job, number))
        return;

    /* This one cannot be held pending, so only the reaper can put it in order with its SIGCONT. */
    if (number == SIGSTOP && parent->link >= 0) {
        struct signals_request request = { .number = SIGSTOP };

        send(parent->link, &request, sizeof request, MSG_NOSIGNAL);
        return;
    }
    raise(number);
    if (poll(&(struct pollfd){ parent->link, POLLIN, 0 }, 1, 0) > 0)
        raise(SIGCONT);
    take_default_action(number);
}

static void take_message(struct parent *parent, struct reaper_message message)
{
    parent->message = message;
    set_waker(parent);
    if (message.code == CLD_STOPPED)
        stop_like_job(parent, message.status);
    else if (message.code == CLD_EXITED || message.code == CLD_KILLED || message.code == CLD_DUMPED)
        parent->ended_at = duration_now();
}

static void read_reaper(struct parent *parent)
{
    while (parent->link >= 0) {
        struct reaper_message message;
        ssize_t size = recv(parent->link, &message, sizeof message, MSG_DONTWAIT);

        if (size == sizeof message) {
            take_message(parent, message);
        } else if (size == 0) {
            close(parent->link);
            parent->link = -1;
            set_waker(parent);
            warn_unwatched(parent, "keeper", "was killed");
        } else if (errno != ECONNRESET) { /* it left a request unread; its message is still there */
            return;
        }
    }
}

/* The parent is a subreaper, so if the reaper is killed the job becomes its own child. */
static void reap(struct parent *parent)
{
    int status;

    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        struct reaper_message message = parent->message;

        if (child == parent->supervisor.watcher && !WIFSTOPPED(status)) {
            supervisor_note_exit(&parent->supervisor, status);
        } else if (child == parent->supervisor.watcher && parent->traced) {
            kill(child, SIGCONT);
        } else if (child == message.job && !parent->ended_at) {
            message.code = WIFSTOPPED(status) ? CLD_STOPPED : CLD_KILLED;
            message.status = WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status);
            if (WIFEXITED(status)) {
                message.code = CLD_EXITED;
                message.status = WEXITSTATUS(status);
            }
            take_message(parent, message);
        }
    }
}

static void pass_on(const struct parent *parent, const struct signalfd_siginfo *info)
{
    struct signals_request request = { (int)info->ssi_signo, info->ssi_code == SI_QUEUE,
                                       info->ssi_ptr, duration_now() };

    if (parent->link >= 0)
        send(parent->link, &request, sizeof request, MSG_NOSIGNAL);
    else if (parent->message.job && !parent->ended_at && info->ssi_code != SI_KERNEL)
        kill(parent->message.job, request.number); /* a terminal's signal has reached it already */

    /*
     * The whole group may have been stopped, and only the parent continued. This comes last, since
     * the reaper will report a stopped job until it has passed the request on.
     */
    if (request.number == SIGCONT && parent->supervisor.state == SUPERVISOR_WATCHING)
        kill(parent->supervisor.watcher, SIGCONT);
    if (request.number == SIGCONT && parent->link >= 0 && parent->message.reaper)
        kill(parent->message.reaper, SIGCONT);
}

/* What a job sends to its parent is dropped, and so is its attempt to stop hangdog. */
static bool is_for_job(const struct parent *parent, const struct signalfd_siginfo *info)
{
    pid_t sender = (pid_t)info->ssi_pid;

    if (sender == 0)
        return true;
    if (sender == parent->message.job)
        return parent->link >= 0 && !signals_is_stop((int)info->ssi_signo);
    if (sender == parent->supervisor.watcher)
        return info->ssi_signo != SIGCONT;
    return sender != parent->message.reaper && sender != getpid();
}

/* One that is blocked comes even if it is ignored, as under nohup. */
static bool asks_for_end(int number)
{
    struct sigaction action;

    return number == SIGINT || number == SIGTERM ||
           ((number == SIGHUP || number == SIGQUIT) && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN);
}

static void take_signals(struct parent *parent)
{
    for (struct signalfd_siginfo info; signals_read(parent->signals, &info);) {
        if ((int)info.ssi_signo == parent->report_signal) {
            if (parent->supervisor.state == SUPERVISOR_WATCHING)
                request_send(parent->supervisor.watcher, REQUEST_REPORT);
            continue;
        }
        if (asks_for_end((int)info.ssi_signo) &&
            (parent->ended_at || !parent->supervisor.shared->owes_output))
            parent->supervisor.shared->interrupted = true;
        if (info.ssi_signo == SIGTERM && parent->supervisor.state == SUPERVISOR_WATCHING) {
            parent->supervisor.shared->terminator = (pid_t)info.ssi_pid;
            request_send(parent->supervisor.watcher, REQUEST_TERMINATED);
        }
        read_reaper(parent);
        if (!terminal_take_signal(&parent->terminal, &info) && is_for_job(parent, &info))
            pass_on(parent, &info);
    }
}

static bool has_ended_job(const struct parent *parent)
{
    return parent->supervisor.shared->status != SUPERVISOR_NO_STATUS;
}

/* When to stop waiting for the watcher. Its own timer bounds the time that it acts. */
static duration finishing_deadline(const struct parent *parent)
{
    bool awaited =
        (parent->supervisor.shared->acting || parent->supervisor.shared->reporting_crash) &&
        (has_ended_job(parent) || !parent->supervisor.shared->interrupted);

    return (awaited ? duration_now() : parent->ended_at) + FINISHING_TIME;
}

static bool is_over(const struct parent *parent)
{
    if (!parent->message.job)
        return parent->link < 0;
    if (!parent->ended_at) /* It may be unkillable. */
        return parent->supervisor.state == SUPERVISOR_FINISHED && has_ended_job(parent);
    return parent->supervisor.state != SUPERVISOR_WATCHING ||
           duration_now() >= finishing_deadline(parent);
}

/* Does what no event announces, and returns when to do it again. */
static duration check_processes(struct parent *parent)
{
    set_waker(parent);
    if (parent->ended_at)
        return finishing_deadline(parent);
    if (parent->link >= 0 && parent->message.job && !reaper_keep_running(&parent->message))
        parent->warned = true;

    duration pause = terminal_follow(&parent->terminal, parent->message.job);
    return duration_now() + MIN(pause, SIGNALS_CHECK_INTERVAL);
}

static void follow_job(struct parent *parent)
{
    while (!is_over(parent)) {
        struct pollfd events[] = { { parent->signals, POLLIN, 0 },
                                   { parent->link, POLLIN, 0 },
                                   {} };

        supervisor_poll(&parent->supervisor, events, ARRAY_COUNT(events), check_processes(parent));
        take_signals(parent);
        read_reaper(parent);
        reap(parent);
        if (parent->supervisor.state == SUPERVISOR_LOST)
            warn_unwatched(parent, "watcher", parent->supervisor.how_lost);
    }

    /* The job's CPU time is accounted to our parent only if every process between is reaped. */
    supervisor_abandon(&parent->supervisor);
    alloc_cleanup_fd(&parent->link);
    parent->link = -1;
    if (parent->message.reaper)
        subprocess_reap(parent->message.reaper, NULL, FINISHING_TIME);
}

static void suggest_catching(const struct parent *parent)
{
    const struct reaper_message *message = &parent->message;

    if (!parent->traced && !has_ended_job(parent) && message->code != CLD_EXITED &&
        crashed_signal_is_fault(message->status))
        stderr_say("the job died of signal %d (%s); to see where, run it with --catch-crashes",
                   message->status, strsignal(message->status));
}

static int end_like_job(const struct reaper_message *message)
{
    if (message->code == CLD_EXITED)
        return message->status;

    /* A core file of the parent's would overwrite the job's. */
    prctl(PR_SET_DUMPABLE, 0);
    kill(getpid(), message->status); /* raise() refuses libc's own signals */
    take_default_action(message->status);
    return 128 + message->status; /* the init of a PID namespace cannot kill itself */
}

/* While another try may follow, the parent keeps all that the command is started with. */
static bool run_once(struct parent *parent, struct launch *launch, watcher_main *watch,
                     const void *context)
{
    int link[2];

    waker_arm(&parent->waker, WAKE_DELAY); /* no child inherits it */
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || (parent->signals = signals_open()) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0 ||
        supervisor_fork(&parent->supervisor) < 0) {
        diag_say("cannot start the job: %s", strerror(errno));
        return false;
    }
    parent->link = link[0];
    if (parent->supervisor.watcher == 0) {
        close(parent->link);
        close(parent->signals);
        watch(launch, &parent->supervisor, link[1], context);
    }

    close(link[1]);
    if (launch->earlier_tries == launch->retries) {
        privilege_limit(PRIVILEGE_KILL); /* to relay signals to a job that has changed its user */
        descriptors_release((int[]){ parent->signals, parent->link, parent->supervisor.timer }, 3);
    }
    parent->terminal = terminal_open();
    follow_job(parent);
    terminal_close(&parent->terminal);
    return parent->message.job;
}

/* Someone may have asked for an end while the last try was being ended. */
static bool prepare_retry(struct parent *parent, struct launch *launch, const struct inputs *inputs)
{
    if (launch->earlier_tries == launch->retries || !parent->supervisor.shared->is_retryable)
        return false;
    take_signals(parent);
    if (parent->supervisor.shared->interrupted)
        return false;

    AUTO_FREE char *obstacle = inputs_rewind(inputs);
    if (obstacle) {
        stderr_say("the command is not started again: %s", obstacle);
        return false;
    }
    launch->earlier_tries++;
    stderr_say("starting the command again: retry %d of %d", launch->earlier_tries,
               launch->retries);
    waker_disarm(&parent->waker);
    close(parent->signals);
    close(parent->supervisor.timer);
    return true;
}

int parent_run(struct launch *launch, watcher_main *watch, const void *context)
{
    AUTO(inputs_clear)
    struct inputs inputs =
        launch->retries ? inputs_note(launch->argv) : (struct inputs){ .notices = -1 };
    struct parent parent;

    launch_hold_signals(launch);
    do {
        parent = (struct parent){ .report_signal = launch->report_signal,
                                  .traced = launch->catch_crashes };
        if (!run_once(&parent, launch, watch, context))
            return EXEC_FAILED;
    } while (prepare_retry(&parent, launch, &inputs));
    suggest_catching(&parent);
    return has_ended_job(&parent) ? parent.supervisor.shared->status
                                  : end_like_job(&parent.message);
}
