#include "run/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "os/descriptors.h"
#include "os/privilege.h"
#include "os/proc.h"
#include "os/waker.h"
#include "run/signals.h"

/* Not "hangdog": a pkill that also reached the reaper would look like a signal to the group. */
#define REAPER_NAME "hd-keeper"

#define WAKE_DELAY (2 * SIGNALS_CHECK_INTERVAL)
#define STATUS_DELAY (SECOND / 2) /* a look may see the job's end before the reaper does */

struct reaper {
    struct signals_relay relay;
    int parent, watcher; /* sockets to them; -1 once the other end is closed */
    struct waker waker;
    bool job_stopped, job_ended;
    bool traced; /* the job cannot do without a watcher that runs */
};

static void say_not_started(void)
{
    diag_say("cannot start the job: %s", strerror(errno));
}

/*
 * For `pkill -f`, a pattern that fits hangdog's own words must miss the reaper, and one that fits
 * the job's must not. The kernel shows the command line from where the exec put it.
 */
static void rename_reaper(const struct launch *launch)
{
    char *own_words = program_invocation_name;
    ptrdiff_t size = launch->argv[0] - own_words;

    prctl(PR_SET_NAME, REAPER_NAME);
    if (size >= (ptrdiff_t)sizeof REAPER_NAME) {
        memset(own_words, 0, (size_t)size);
        memcpy(own_words, REAPER_NAME, sizeof REAPER_NAME);
    }
}

static void tell_parent(const struct reaper *reaper, int code, int status)
{
    struct reaper_message message = { getpid(), reaper->relay.job, code, status };

    send(reaper->parent, &message, sizeof message, MSG_NOSIGNAL);
}

/*
 * The job blocks on a pipe until the reaper is ready. Signals that came before the fork did not
 * reach the job, so the reaper discards its own copies of them.
 */
static bool start_job(struct reaper *reaper, const struct launch *launch)
{
    int ready[2];
    char go = 0;

    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || pipe2(ready, O_CLOEXEC) < 0 ||
        (reaper->relay.signals = signals_open()) < 0 || (reaper->relay.job = fork()) < 0)
        return false;
    if (reaper->relay.job == 0) {
        close(ready[1]);
        if (read(ready[0], &go, 1) == 1)
            launch_exec(launch);
        _exit(EXEC_FAILED);
    }

    for (struct signalfd_siginfo early; signals_read(reaper->relay.signals, &early);)
        continue;
    rename_reaper(launch);
    waker_arm(&reaper->waker, WAKE_DELAY);

    struct job job = { .root = reaper->relay.job };
    job_set_root(&job, job.root);
    send(reaper->watcher, &job, sizeof job, MSG_NOSIGNAL);
    tell_parent(reaper, 0, 0);
    return write(ready[1], &go, 1) == 1;
}

/*
 * The parent stops while the job is stopped, so that a shell sees it. The message is sent before
 * the SIGCONT, so that the parent can avoid stopping after it has been continued.
 */
static void report_change(struct reaper *reaper, const siginfo_t *change)
{
    bool stopped = change->si_code == CLD_STOPPED;

    if (reaper->parent < 0)
        return;
    tell_parent(reaper, change->si_code, change->si_status);
    if ((reaper->job_stopped && !stopped) || reaper->job_ended)
        kill(reaper->relay.parent, SIGCONT);
    reaper->job_stopped = stopped;
}

/* False once no process of the job is left. */
static bool reap(struct reaper *reaper)
{
    siginfo_t change;

    /* The status is sent before the job is reaped, so that the reaper's death cannot lose it. */
    for (;;) {
        if (waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT) < 0)
            return false;
        if (!change.si_pid)
            break;
        if (change.si_pid == reaper->relay.job && !reaper->job_ended) {
            reaper->job_ended = true;
            report_change(reaper, &change);
            if (change.si_code == CLD_EXITED && change.si_status == 0)
                send(reaper->watcher, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
            shutdown(reaper->watcher, SHUT_WR);
        }
        waitpid(change.si_pid, NULL, 0);
    }
    if (!reaper->job_ended &&
        waitid(P_PID, (id_t)reaper->relay.job, &change, WSTOPPED | WCONTINUED | WNOHANG) == 0 &&
        change.si_pid)
        report_change(reaper, &change);
    return true;
}

static void read_parent(struct reaper *reaper)
{
    struct signals_request request;
    bool received = recv(reaper->parent, &request, sizeof request, 0) == sizeof request;

    if (!received)
        reaper->parent = -1;
    if (reaper->job_ended)
        return;
    if (!received) /* Only SIGKILL ends the parent early, and like any signal it was for the job. */
        kill(reaper->relay.job, SIGKILL);
    else if (request.number != SIGSTOP)
        signals_pass_on(&reaper->relay, &request);
    else if (reaper->job_stopped)
        kill(reaper->relay.parent, SIGSTOP);
}

/* Whoever has stopped hangdog's processes may never continue them, and the job's end needs them. */
static void undo_stops(struct reaper *reaper)
{
    waker_arm(&reaper->waker, WAKE_DELAY);
    if (reaper->job_ended)
        kill(reaper->relay.parent, SIGCONT);
    if (reaper->traced && reaper->watcher >= 0)
        kill(getppid(), SIGCONT);
}

static void serve(struct reaper *reaper)
{
    while (reap(reaper) && reaper->parent >= 0 && !(reaper->job_ended && reaper->watcher < 0)) {
        struct pollfd events[] = {
            { reaper->parent, POLLIN, 0 },
            { reaper->watcher, POLLIN, 0 },
            { reaper->relay.signals, POLLIN, 0 },
        };

        /* Requests that are waiting must be matched before any copy expires. */
        if (poll(events, ARRAY_COUNT(events), 0) == 0) {
            duration expiry = signals_expire_copies(&reaper->relay);
            struct timespec limit = duration_to_timespec(MIN(expiry, SIGNALS_CHECK_INTERVAL));

            undo_stops(reaper);
            ppoll(events, ARRAY_COUNT(events), &limit, NULL);
        }
        signals_count_copies(&reaper->relay);
        if (events[0].revents)
            read_parent(reaper);
        if (events[1].revents)
            reaper->watcher = -1;
    }
}

static _Noreturn void run_reaper(struct reaper *reaper, const struct launch *launch)
{
    if (!start_job(reaper, launch)) {
        say_not_started();
        _exit(EXEC_FAILED);
    }

    privilege_limit(PRIVILEGE_KILL);

    const int kept[] = { reaper->parent, reaper->watcher, reaper->relay.signals };
    descriptors_release(kept, ARRAY_COUNT(kept));
    descriptors_silence(STDERR_FILENO);
    serve(reaper);
    _exit(EXIT_SUCCESS);
}

/* Lists what a command that is started from this process has open. */
static void note_inherited(struct job *job)
{
    AUTO_VEC pid_vec fds = { 0 };

    proc_list(AT_FDCWD, &fds, "/proc/self/fd");
    VEC_EACH (fd, &fds) {
        struct statx file;

        /* Unlike fstat(), this does not ask a file server, which may be dead. */
        if (fcntl(*fd, F_GETFD) == 0 &&
            statx(*fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &file) == 0) {
            uint64_t device = makedev(file.stx_dev_major, file.stx_dev_minor);
            VEC_PUSH(&job->inherited, (struct file_id){ device, file.stx_ino });
        }
    }
}

int reaper_start(const struct launch *launch, pid_t parent, int parent_link, struct job *job)
{
    int link[2];
    pid_t reaper;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0 || (reaper = fork()) < 0) {
        say_not_started();
        return -1;
    }
    if (reaper == 0) {
        close(link[0]);
        run_reaper(&(struct reaper){ .relay.parent = parent,
                                     .parent = parent_link,
                                     .watcher = link[1],
                                     .traced = launch->catch_crashes },
                   launch);
    }

    close(link[1]);
    if (recv(link[0], job, sizeof *job, 0) != sizeof *job) {
        close(link[0]);
        return -1;
    }
    job->extent = JOB_UNDER_REAPER;
    job->reaper = reaper;
    note_inherited(job);
    return link[0];
}

bool reaper_has_seen_success(int link)
{
    return poll(&(struct pollfd){ link, POLLIN, 0 }, 1, STATUS_DELAY / MILLISECOND) > 0 &&
           recv(link, &(char){ 0 }, 1, MSG_DONTWAIT) == 1;
}

void reaper_dismiss(int link)
{
    /* Closing alone would not do while an abandoned child has a copy. */
    shutdown(link, SHUT_WR);
    close(link);
    kill(getppid(), SIGCONT); /* A reaper that was killed cannot continue the parent. */
}

bool reaper_keep_running(const struct reaper_message *latest)
{
    struct proc_stat stat;

    if (proc_state(latest->reaper) != 'T')
        return true;

    /* What is left of the job may stop it again each time, before it can send the status. */
    bool has_ended =
        proc_read_stat(latest->job, latest->job, &stat) && stat.state == 'Z' && stat.threads == 1;
    kill(latest->reaper, has_ended ? SIGKILL : SIGCONT);
    return !has_ended;
}
