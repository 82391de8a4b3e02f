#include "run/parent.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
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
#include "run/crash_reporter.h"
#include "run/jit_env.h"
#include "run/perfmap_cleanup.h"
#include "run/reaper.h"
#include "run/signals.h"
#include "sched/sched.h"
#include "watch/request.h"

#define FINISHING_TIME SECOND /* for the watcher to finish a look at a job that has ended */

struct parent {
    struct supervisor supervisor;
    int signals;
    int report_signal;
    int link;                   /* to the keeper; -1 once that has gone */
    struct reaper_message news; /* the latest; no `job` until it has started */
    duration ended_at;          /* 0 while the job lives */
    bool interrupted;           /* someone has asked for an end, and will not wait for a hook */
    bool warned;                /* that the job is no longer watched */
    bool traced;                /* the job cannot do without a watcher that runs */
};

static _Noreturn void become_watcher(const struct parent *parent, struct launch *launch,
                                     struct loop_plan plan, int reaper_link)
{
    struct subject subject = { 0 };
    int gate[2] = { -1, -1 }; /* holds the job until it is traced */

    close(parent->link);
    close(parent->signals);
    if (plan.catch_crashes && pipe2(gate, O_CLOEXEC) == 0)
        launch->start_pipe = gate;
    int link = reaper_start(launch, getppid(), reaper_link, &subject.job);
    if (link < 0)
        _exit(EXEC_FAILED);

    if (!privilege_limit(PRIVILEGE_WATCH | act_needs(&plan.act) |
                         (plan.timeout ? PRIVILEGE_KILL : 0U)))
        _exit(EXEC_FAILED);
    descriptors_release((int[]){ link, parent->supervisor.timer, gate[1] }, 3);
    supervisor_prepare_watcher();

    struct crash_reporter *reporter =
        plan.catch_crashes
            ? crash_reporter_start(&plan, &parent->supervisor, &subject.job, launch->argv)
            : NULL;
    if (reporter)
        plan.watch.tracer = crash_reporter_tracer(reporter);
    alloc_cleanup_fd(&gate[1]);
    subject_start(&subject, &plan);
    sched_identify(&watch_report(subject.watch)->snapshot.job);
    for (char **word = launch->argv; *word; word++)
        VEC_PUSH(&watch_report(subject.watch)->snapshot.job.command, alloc_string(*word));

    request_loop(&plan, &parent->supervisor, &subject, link);
    if (reporter)
        crash_reporter_finish(reporter);
    reaper_dismiss(link);
    _exit(EXIT_SUCCESS);
}

static void warn_unwatched(struct parent *parent, const char *who, const char *fate)
{
    if (parent->news.job && !parent->ended_at && !parent->warned) {
        parent->warned = true;
        stderr_say("the %s %s; the job runs on unwatched", who, fate);
    }
}

/* Lets a signal that is pending take its default course. */
static void suffer(int number)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

/* Later news comes before the keeper's SIGCONT, and a SIGCONT discards a stop that is pending. */
static void stop_like_job(const struct parent *parent, int number)
{
    raise(number);
    if (poll(&(struct pollfd){ parent->link, POLLIN, 0 }, 1, 0) > 0)
        raise(SIGCONT);
    suffer(number);
}

static void take_news(struct parent *parent, struct reaper_message news)
{
    parent->news = news;
    if (news.code == CLD_STOPPED)
        stop_like_job(parent, news.status);
    else if (news.code == CLD_EXITED || news.code == CLD_KILLED || news.code == CLD_DUMPED)
        parent->ended_at = duration_now();
}

static void read_reaper(struct parent *parent)
{
    while (parent->link >= 0) {
        struct reaper_message news;
        ssize_t size = recv(parent->link, &news, sizeof news, MSG_DONTWAIT);

        if (size == sizeof news) {
            take_news(parent, news);
        } else if (size == 0) {
            close(parent->link);
            parent->link = -1;
            warn_unwatched(parent, "keeper", "was killed");
        } else if (errno != ECONNRESET) { /* it left a request unread; its news is still there */
            return;
        }
    }
}

/* The front is a subreaper, so if the keeper is killed the job becomes its own child. */
static void reap(struct parent *parent)
{
    int status;

    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        struct reaper_message news = parent->news;

        if (child == parent->supervisor.watcher && !WIFSTOPPED(status)) {
            supervisor_note_exit(&parent->supervisor, status);
        } else if (child == parent->supervisor.watcher && parent->traced) {
            kill(child, SIGCONT);
        } else if (child == news.job && !parent->ended_at) {
            news.code = WIFSTOPPED(status) ? CLD_STOPPED : CLD_KILLED;
            news.status = WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status);
            if (WIFEXITED(status)) {
                news.code = CLD_EXITED;
                news.status = WEXITSTATUS(status);
            }
            take_news(parent, news);
        }
    }
}

static void pass_on(const struct parent *parent, const struct signalfd_siginfo *info)
{
    struct signals_request request = { (int)info->ssi_signo, info->ssi_code == SI_QUEUE,
                                       info->ssi_ptr, duration_now() };

    if (parent->link >= 0)
        send(parent->link, &request, sizeof request, MSG_NOSIGNAL);
    else if (parent->news.job && !parent->ended_at && info->ssi_code != SI_KERNEL)
        kill(parent->news.job, request.number); /* a terminal's signal has reached it already */

    /*
     * The whole group may have been stopped, and only the front continued. This comes last, since
     * the keeper will stop the front again until it has passed the request on.
     */
    if (request.number == SIGCONT && parent->supervisor.state == SUPERVISOR_WATCHING)
        kill(parent->supervisor.watcher, SIGCONT);
    if (request.number == SIGCONT && parent->link >= 0 && parent->news.reaper)
        kill(parent->news.reaper, SIGCONT);
}

static void take_signals(struct parent *parent)
{
    for (struct signalfd_siginfo info; signals_read(parent->signals, &info);) {
        pid_t sender = (pid_t)info.ssi_pid;

        if ((int)info.ssi_signo == parent->report_signal) {
            if (parent->supervisor.state == SUPERVISOR_WATCHING)
                request_send(parent->supervisor.watcher, REQUEST_REPORT);
            continue;
        }
        parent->interrupted |= info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM;
        read_reaper(parent);
        if (sender == 0 || (sender != parent->news.reaper && sender != getpid()))
            pass_on(parent, &info);
    }
}

static bool has_ended_job(const struct parent *parent)
{
    return parent->supervisor.shared->status != SUPERVISOR_NO_STATUS;
}

/* When to stop waiting for the watcher, or 0. Its own promises bound the time that it acts. */
static duration finishing_deadline(const struct parent *parent)
{
    bool awaited =
        (parent->supervisor.shared->acting || parent->supervisor.shared->reporting_crash) &&
        (has_ended_job(parent) || !parent->interrupted);

    if (!parent->ended_at)
        return 0;
    return (awaited ? duration_now() : parent->ended_at) + FINISHING_TIME;
}

static bool is_over(const struct parent *parent)
{
    if (!parent->news.job)
        return parent->link < 0;
    if (!parent->ended_at) /* It may be past killing. */
        return parent->supervisor.state == SUPERVISOR_FINISHED && has_ended_job(parent);
    return parent->supervisor.state != SUPERVISOR_WATCHING ||
           duration_now() >= finishing_deadline(parent);
}

static void stand_in(struct parent *parent)
{
    while (!is_over(parent)) {
        struct pollfd events[] = { { parent->signals, POLLIN, 0 },
                                   { parent->link, POLLIN, 0 },
                                   {} };

        supervisor_poll(&parent->supervisor, events, ARRAY_COUNT(events),
                        finishing_deadline(parent));
        take_signals(parent);
        read_reaper(parent);
        reap(parent);
        if (parent->supervisor.state == SUPERVISOR_LOST)
            warn_unwatched(parent, "watcher", parent->supervisor.fate);
    }

    /*
     * The job's CPU time reaches our parent's accounts only if every link of the chain is reaped.
     */
    supervisor_abandon(&parent->supervisor);
    close(parent->link);
    if (parent->news.reaper)
        subprocess_reap(parent->news.reaper, NULL, FINISHING_TIME);
}

static void suggest_catching(const struct parent *parent)
{
    const struct reaper_message *news = &parent->news;

    if (!parent->traced && !has_ended_job(parent) && news->code != CLD_EXITED &&
        crashed_signal_is_fault(news->status))
        stderr_say("the job died of signal %d (%s); to see where, run it with --catch-crashes",
                   news->status, strsignal(news->status));
}

static int end_like_job(const struct reaper_message *news)
{
    if (news->code == CLD_EXITED)
        return news->status;

    /* A core file of the front's would overwrite the job's. */
    prctl(PR_SET_DUMPABLE, 0);
    raise(news->status);
    suffer(news->status);
    return 128 + news->status; /* the init of a PID namespace cannot kill itself */
}

int parent_run(struct launch *launch, const struct loop_plan *plan)
{
    struct parent parent = { .report_signal = launch->report_signal,
                             .traced = plan->catch_crashes };
    int link[2];

    launch_hold_signals(launch);
    if (launch->jit_symbols)
        jit_prepare(launch);

    pid_t cleaner = launch->jit_symbols ? perfmap_cleanup_start() : -1;
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || (parent.signals = signals_open()) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0 ||
        supervisor_fork(&parent.supervisor) < 0) {
        diag_say("cannot start the job: %s", strerror(errno));
        return EXEC_FAILED;
    }
    parent.link = link[0];
    if (parent.supervisor.watcher == 0)
        become_watcher(&parent, launch, *plan, link[1]);

    close(link[1]);
    privilege_limit(PRIVILEGE_KILL); /* to relay signals to a job that has changed its user */
    descriptors_release((int[]){ parent.signals, parent.link, parent.supervisor.timer }, 3);
    string_vec_clear(&launch->variables);
    string_vec_clear(&launch->words);
    stand_in(&parent);
    perfmap_cleanup_finish(cleaner);
    if (!parent.news.job)
        return EXEC_FAILED;
    suggest_catching(&parent);
    return has_ended_job(&parent) ? parent.supervisor.shared->status : end_like_job(&parent.news);
}
