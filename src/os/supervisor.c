#include "os/supervisor.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/subprocess.h"

#define WATCHER_NAME "hd-watcher"

pid_t supervisor_fork(struct supervisor *supervisor)
{
    *supervisor = (struct supervisor){
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
        .shared = mmap(NULL, sizeof *supervisor->shared, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0),
    };
    if (supervisor->timer < 0 || supervisor->shared == MAP_FAILED)
        return -1;
    supervisor->shared->status = SUPERVISOR_NO_STATUS;
    supervisor_allow(supervisor, SUPERVISOR_STEP_LIMIT);
    return supervisor->watcher = subprocess_fork();
}

/*
 * No signal that is meant for the job may end the watcher, or stop it while it holds a thread.
 * Real-time signals are ignored rather than blocked, since they would queue against a limit.
 */
static void block_signals(void)
{
    sigset_t blocked;

    sigfillset(&blocked);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        signal(number, SIG_IGN);
        sigdelset(&blocked, number);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static void set_limits(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    /* Its core file could take the place of the job's. */
    if (getrlimit(RLIMIT_CORE, &limit) == 0) {
        limit.rlim_cur = 0;
        setrlimit(RLIMIT_CORE, &limit);
    }
}

void supervisor_prepare_watcher(void)
{
    block_signals();
    set_limits();

    AUTO_CLOSE int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    dprintf(score, "1000");
    prctl(PR_SET_NAME, WATCHER_NAME);
}

void supervisor_allow(const struct supervisor *supervisor, duration within)
{
    struct itimerspec setting = { .it_value = duration_to_timespec(within) };

    timerfd_settime(supervisor->timer, 0, &setting, NULL);
}

/* The timer is never read: it stays readable from its expiry until it is rearmed. */
static void check_timer(struct supervisor *supervisor)
{
    if (poll(&(struct pollfd){ supervisor->timer, POLLIN, 0 }, 1, 0) <= 0)
        supervisor->give_up_at = 0;
    else if (!supervisor->give_up_at)
        supervisor->give_up_at = duration_now() + SUPERVISOR_GRACE;
    else if (duration_now() >= supervisor->give_up_at)
        supervisor_abandon(supervisor);
}

void supervisor_poll(struct supervisor *supervisor, struct pollfd *events, size_t count,
                     duration deadline)
{
    bool watching = supervisor->state == SUPERVISOR_WATCHING;

    events[count - 1] =
        (struct pollfd){ watching && !supervisor->give_up_at ? supervisor->timer : -1, POLLIN, 0 };
    if (watching && supervisor->give_up_at && (!deadline || supervisor->give_up_at < deadline))
        deadline = supervisor->give_up_at;

    struct timespec left = duration_to_timespec(deadline - duration_now());
    ppoll(events, count, deadline ? &left : NULL, NULL);
    if (watching)
        check_timer(supervisor);
}

void supervisor_note_exit(struct supervisor *supervisor, int status)
{
    if (supervisor->state != SUPERVISOR_WATCHING)
        return;

    AUTO_FREE char *words = subprocess_describe(status);
    snprintf(supervisor->how_lost, sizeof supervisor->how_lost, "%s", words);
    supervisor->state = status == 0 ? SUPERVISOR_FINISHED : SUPERVISOR_LOST;
}

void supervisor_abandon(struct supervisor *supervisor)
{
    if (supervisor->state != SUPERVISOR_WATCHING)
        return;
    subprocess_abandon(supervisor->watcher);
    snprintf(supervisor->how_lost, sizeof supervisor->how_lost, "has stopped answering");
    supervisor->state = SUPERVISOR_LOST;
}
