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

#define PARTING_TIME SECOND /* for the watcher to finish a look at a job that has ended */

struct front {
    struct guard guard;
    int signals;
    int report_signal;
    int link;                /* to the keeper; -1 once that has gone */
    struct keeper_news news; /* the latest; no `job` until it has started */
    duration ended_at;       /* 0 while the job lives */
    bool interrupted;        /* someone has asked for an end, and will not wait for a hook */
    bool warned;             /* that the job is no longer watched */
    bool traced;             /* the job cannot do without a watcher that runs */
};

static _Noreturn void become_watcher(const struct front *front, struct launch *launch,
                                     struct loop_plan plan, int keeper_link)
{
    struct subject subject = { 0 };
    int gate[2] = { -1, -1 }; /* holds the job until it is traced */

    close(front->link);
    close(front->signals);
    if (plan.catch_crashes && pipe2(gate, O_CLOEXEC) == 0)
        launch->gate = gate;
    int link = keeper_start(launch, getppid(), keeper_link, &subject.job);
    if (link < 0)
        _exit(LAUNCH_FAILED);

    if (!privilege_limit(PRIVILEGE_WATCH | act_needs(&plan.act) |
                         (plan.timeout ? PRIVILEGE_KILL : 0U)))
        _exit(LAUNCH_FAILED);
    descriptors_let_go((int[]){ link, front->guard.timer, gate[1] }, 3);
    guard_settle_in();

    struct coroner *coroner =
        plan.catch_crashes ? coroner_start(&plan, &front->guard, &subject.job, launch->argv) : NULL;
    if (coroner)
        plan.watch.tracer = coroner_tracer(coroner);
    alloc_cleanup_fd(&gate[1]);
    subject_start(&subject, &plan);
    posting_identify(&watch_report(subject.watch)->job);
    for (char **word = launch->argv; *word; word++)
        VEC_PUSH(&watch_report(subject.watch)->job.command, alloc_string(*word));

    request_loop(&plan, &front->guard, &subject, link);
    if (coroner)
        coroner_finish(coroner);
    keeper_dismiss(link);
    _exit(EXIT_SUCCESS);
}

static void warn_unwatched(struct front *front, const char *who, const char *fate)
{
    if (front->news.job && !front->ended_at && !front->warned) {
        front->warned = true;
        notice_say("the %s %s; the job runs on unwatched", who, fate);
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
static void stop_like_job(const struct front *front, int number)
{
    raise(number);
    if (poll(&(struct pollfd){ front->link, POLLIN, 0 }, 1, 0) > 0)
        raise(SIGCONT);
    suffer(number);
}

static void take_news(struct front *front, struct keeper_news news)
{
    front->news = news;
    if (news.code == CLD_STOPPED)
        stop_like_job(front, news.status);
    else if (news.code == CLD_EXITED || news.code == CLD_KILLED || news.code == CLD_DUMPED)
        front->ended_at = duration_now();
}

static void hear_keeper(struct front *front)
{
    while (front->link >= 0) {
        struct keeper_news news;
        ssize_t size = recv(front->link, &news, sizeof news, MSG_DONTWAIT);

        if (size == sizeof news) {
            take_news(front, news);
        } else if (size == 0) {
            close(front->link);
            front->link = -1;
            warn_unwatched(front, "keeper", "was killed");
        } else if (errno != ECONNRESET) { /* it left a request unread; its news is still there */
            return;
        }
    }
}

/* The front is a subreaper, so if the keeper is killed the job becomes its own child. */
static void reap(struct front *front)
{
    int status;

    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        struct keeper_news news = front->news;

        if (child == front->guard.watcher && !WIFSTOPPED(status)) {
            guard_note_exit(&front->guard, status);
        } else if (child == front->guard.watcher && front->traced) {
            kill(child, SIGCONT);
        } else if (child == news.job && !front->ended_at) {
            news.code = WIFSTOPPED(status) ? CLD_STOPPED : CLD_KILLED;
            news.status = WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status);
            if (WIFEXITED(status)) {
                news.code = CLD_EXITED;
                news.status = WEXITSTATUS(status);
            }
            take_news(front, news);
        }
    }
}

static void pass_on(const struct front *front, const struct signalfd_siginfo *info)
{
    struct relay_request request = { (int)info->ssi_signo, info->ssi_code == SI_QUEUE,
                                     info->ssi_ptr, duration_now() };

    if (front->link >= 0)
        send(front->link, &request, sizeof request, MSG_NOSIGNAL);
    else if (front->news.job && !front->ended_at && info->ssi_code != SI_KERNEL)
        kill(front->news.job, request.number); /* a terminal's signal has reached it already */

    /*
     * The whole group may have been stopped, and only the front continued. This comes last, since
     * the keeper will stop the front again until it has passed the request on.
     */
    if (request.number == SIGCONT && front->guard.state == GUARD_WATCHING)
        kill(front->guard.watcher, SIGCONT);
    if (request.number == SIGCONT && front->link >= 0 && front->news.keeper)
        kill(front->news.keeper, SIGCONT);
}

static void take_signals(struct front *front)
{
    for (struct signalfd_siginfo info; relay_read_signal(front->signals, &info);) {
        pid_t sender = (pid_t)info.ssi_pid;

        if ((int)info.ssi_signo == front->report_signal) {
            if (front->guard.state == GUARD_WATCHING)
                request_send(front->guard.watcher, REQUEST_REPORT);
            continue;
        }
        front->interrupted |= info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM;
        hear_keeper(front);
        if (sender == 0 || (sender != front->news.keeper && sender != getpid()))
            pass_on(front, &info);
    }
}

static bool has_ended_job(const struct front *front)
{
    return front->guard.notes->status != GUARD_NO_STATUS;
}

/* When to stop waiting for the watcher, or 0. Its own promises bound the time that it acts. */
static duration parting_deadline(const struct front *front)
{
    bool awaited = (front->guard.notes->acting || front->guard.notes->reporting_crash) &&
                   (has_ended_job(front) || !front->interrupted);

    if (!front->ended_at)
        return 0;
    return (awaited ? duration_now() : front->ended_at) + PARTING_TIME;
}

static bool is_over(const struct front *front)
{
    if (!front->news.job)
        return front->link < 0;
    if (!front->ended_at) /* It may be past killing. */
        return front->guard.state == GUARD_FINISHED && has_ended_job(front);
    return front->guard.state != GUARD_WATCHING || duration_now() >= parting_deadline(front);
}

static void stand_in(struct front *front)
{
    while (!is_over(front)) {
        struct pollfd events[] = { { front->signals, POLLIN, 0 }, { front->link, POLLIN, 0 }, {} };

        guard_poll(&front->guard, events, ARRAY_COUNT(events), parting_deadline(front));
        take_signals(front);
        hear_keeper(front);
        reap(front);
        if (front->guard.state == GUARD_LOST)
            warn_unwatched(front, "watcher", front->guard.fate);
    }

    /*
     * The job's CPU time reaches our parent's accounts only if every link of the chain is reaped.
     */
    guard_abandon(&front->guard);
    close(front->link);
    if (front->news.keeper)
        errand_reap(front->news.keeper, NULL, PARTING_TIME);
}

static void suggest_catching(const struct front *front)
{
    const struct keeper_news *news = &front->news;

    if (!front->traced && !has_ended_job(front) && news->code != CLD_EXITED &&
        death_is_crash(news->status))
        notice_say("the job died of signal %d (%s); to see where, run it with --catch-crashes",
                   news->status, strsignal(news->status));
}

static int end_like_job(const struct keeper_news *news)
{
    if (news->code == CLD_EXITED)
        return news->status;

    /* A core file of the front's would overwrite the job's. */
    prctl(PR_SET_DUMPABLE, 0);
    raise(news->status);
    suffer(news->status);
    return 128 + news->status; /* the init of a PID namespace cannot kill itself */
}

int front_run(struct launch *launch, const struct loop_plan *plan)
{
    struct front front = { .report_signal = launch->report_signal, .traced = plan->catch_crashes };
    int link[2];

    launch_hold_signals(launch);
    if (launch->jit_symbols)
        jit_prepare(launch);

    pid_t janitor = launch->jit_symbols ? janitor_start() : -1;
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || (front.signals = relay_open_signals()) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0 ||
        guard_fork(&front.guard) < 0) {
        diag_say("cannot start the job: %s", strerror(errno));
        return LAUNCH_FAILED;
    }
    front.link = link[0];
    if (front.guard.watcher == 0)
        become_watcher(&front, launch, *plan, link[1]);

    close(link[1]);
    privilege_limit(PRIVILEGE_KILL); /* to relay signals to a job that has changed its user */
    descriptors_let_go((int[]){ front.signals, front.link, front.guard.timer }, 3);
    string_vec_clear(&launch->variables);
    string_vec_clear(&launch->words);
    stand_in(&front);
    janitor_finish(janitor);
    if (!front.news.job)
        return LAUNCH_FAILED;
    suggest_catching(&front);
    return has_ended_job(&front) ? front.guard.notes->status : end_like_job(&front.news);
}
