#include "run/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diag.h"
#include "os/descriptors.h"
#include "os/privilege.h"
#include "run/signals.h"

/* Not "hangdog": a pkill that reached the keeper too would pass for a signal to the whole group. */
#define KEEPER_NAME "hd-keeper"

struct keeper {
    struct relay relay;
    int front, watcher; /* the links to them; -1 once the other end is closed */
    bool job_stopped, job_ended;
};

static void say_not_started(void)
{
    diag_say("cannot start the job: %s", strerror(errno));
}

static void tell_front(const struct keeper *keeper, int code, int status)
{
    struct keeper_news news = { getpid(), keeper->relay.job, code, status };

    send(keeper->front, &news, sizeof news, MSG_NOSIGNAL);
}

/*
 * The job waits at a gate until the keeper is ready. Signals that came before it was born did not
 * reach it, so they must not count as witnessed.
 */
static bool start_job(struct keeper *keeper, const struct launch *launch)
{
    int gate[2];
    char go = 0;

    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || pipe2(gate, O_CLOEXEC) < 0 ||
        (keeper->relay.signals = relay_open_signals()) < 0 || (keeper->relay.job = fork()) < 0)
        return false;
    if (keeper->relay.job == 0) {
        close(gate[1]);
        if (read(gate[0], &go, 1) == 1)
            launch_exec(launch);
        _exit(LAUNCH_FAILED);
    }

    for (struct signalfd_siginfo early; relay_read_signal(keeper->relay.signals, &early);)
        continue;
    prctl(PR_SET_NAME, KEEPER_NAME);

    struct job job = { .root = keeper->relay.job };
    job_set_root(&job, job.root);
    send(keeper->watcher, &job, sizeof job, MSG_NOSIGNAL);
    tell_front(keeper, 0, 0);
    return write(gate[1], &go, 1) == 1;
}

/*
 * The front stops while the job is stopped, so that a shell sees it. The news goes before the
 * SIGCONT, which lets the front make sure that it never stops after being continued.
 */
static void mirror(struct keeper *keeper, const siginfo_t *change)
{
    bool stopped = change->si_code == CLD_STOPPED;

    if (keeper->front < 0)
        return;
    if (stopped && change->si_status == SIGSTOP)
        kill(keeper->relay.front, SIGSTOP);
    else
        tell_front(keeper, change->si_code, change->si_status);
    if (keeper->job_stopped && !stopped)
        kill(keeper->relay.front, SIGCONT);
    keeper->job_stopped = stopped;
}

/* False once no process of the job is left. */
static bool reap(struct keeper *keeper)
{
    siginfo_t change;

    /* The status is sent before it is taken, so that the keeper's death cannot lose it. */
    for (;;) {
        if (waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT) < 0)
            return false;
        if (!change.si_pid)
            break;
        if (change.si_pid == keeper->relay.job && !keeper->job_ended) {
            keeper->job_ended = true;
            mirror(keeper, &change);
            shutdown(keeper->watcher, SHUT_WR);
        }
        waitpid(change.si_pid, NULL, 0);
    }
    if (!keeper->job_ended &&
        waitid(P_PID, (id_t)keeper->relay.job, &change, WSTOPPED | WCONTINUED | WNOHANG) == 0 &&
        change.si_pid)
        mirror(keeper, &change);
    return true;
}

static void hear_front(struct keeper *keeper)
{
    struct relay_request request;
    bool heard = recv(keeper->front, &request, sizeof request, 0) == sizeof request;

    if (!heard)
        keeper->front = -1;
    if (keeper->job_ended)
        return;
    if (heard)
        relay_pass_on(&keeper->relay, &request);
    else /* Only SIGKILL ends the front early, and like any signal it was meant for the job. */
        kill(keeper->relay.job, SIGKILL);
}

static void keep(struct keeper *keeper)
{
    while (reap(keeper) && keeper->front >= 0 && !(keeper->job_ended && keeper->watcher < 0)) {
        struct pollfd events[] = {
            { keeper->front, POLLIN, 0 },
            { keeper->watcher, POLLIN, 0 },
            { keeper->relay.signals, POLLIN, 0 },
        };

        /* Requests that are waiting must be matched before anything is forgotten. */
        if (poll(events, ARRAY_COUNT(events), 0) == 0)
            poll(events, ARRAY_COUNT(events), relay_forget(&keeper->relay));
        relay_witness(&keeper->relay);
        if (events[0].revents)
            hear_front(keeper);
        if (events[1].revents)
            keeper->watcher = -1;
    }
}

static _Noreturn void become_keeper(struct keeper *keeper, const struct launch *launch)
{
    if (!start_job(keeper, launch)) {
        say_not_started();
        _exit(LAUNCH_FAILED);
    }

    privilege_limit(PRIVILEGE_KILL);

    const int kept[] = { keeper->front, keeper->watcher, keeper->relay.signals };
    descriptors_let_go(kept, ARRAY_COUNT(kept));
    descriptors_silence(STDERR_FILENO);
    keep(keeper);
    _exit(EXIT_SUCCESS);
}

int keeper_start(const struct launch *launch, pid_t front, int front_link, struct job *job)
{
    int link[2];
    pid_t keeper;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0 || (keeper = fork()) < 0) {
        say_not_started();
        return -1;
    }
    if (keeper == 0) {
        close(link[0]);
        become_keeper(
            &(struct keeper){ .relay.front = front, .front = front_link, .watcher = link[1] },
            launch);
    }

    close(link[1]);
    if (recv(link[0], job, sizeof *job, 0) != sizeof *job) {
        close(link[0]);
        return -1;
    }
    job->extent = JOB_KEPT;
    job->keeper = keeper;
    descriptors_note_inherited(job);
    return link[0];
}

void keeper_dismiss(int link)
{
    /* Closing alone would not do while an abandoned child has a copy. */
    shutdown(link, SHUT_WR);
    close(link);
}
