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
#include "watch/look.h"

#define WATCHER_NAME "hd-watcher"

pid_t guard_fork(struct guard *guard)
{
    *guard = (struct guard){
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
        .notes = mmap(NULL, sizeof *guard->notes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0),
    };
    if (guard->timer < 0 || guard->notes == MAP_FAILED)
        return -1;
    guard->notes->status = GUARD_NO_STATUS;
    guard_promise(guard, WATCH_LOOK_LIMIT);
    return guard->watcher = errand_fork();
}

/*
 * No signal that is meant for the job may end the watcher, or stop it while it holds a thread.
 * Real-time signals are ignored rather than blocked, since they would queue against a limit.
 */
static void shut_out_signals(void)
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

void guard_settle_in(void)
{
    shut_out_signals();
    set_limits();

    AUTO_CLOSE int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    dprintf(score, "1000");
    prctl(PR_SET_NAME, WATCHER_NAME);
}

void guard_promise(const struct guard *guard, duration within)
{
    struct itimerspec setting = { .it_value = duration_to_timespec(within) };

    timerfd_settime(guard->timer, 0, &setting, NULL);
}

/* The timer is never read: it stays readable from when it runs out until the next promise. */
static void check_promise(struct guard *guard)
{
    if (poll(&(struct pollfd){ guard->timer, POLLIN, 0 }, 1, 0) <= 0)
        guard->give_up_at = 0;
    else if (!guard->give_up_at)
        guard->give_up_at = duration_now() + GUARD_GRACE;
    else if (duration_now() >= guard->give_up_at)
        guard_abandon(guard);
}

void guard_poll(struct guard *guard, struct pollfd *events, size_t count, duration deadline)
{
    bool watching = guard->state == GUARD_WATCHING;

    events[count - 1] =
        (struct pollfd){ watching && !guard->give_up_at ? guard->timer : -1, POLLIN, 0 };
    if (watching && guard->give_up_at && (!deadline || guard->give_up_at < deadline))
        deadline = guard->give_up_at;

    struct timespec left = duration_to_timespec(deadline - duration_now());
    ppoll(events, count, deadline ? &left : NULL, NULL);
    if (watching)
        check_promise(guard);
}

void guard_note_exit(struct guard *guard, int status)
{
    if (guard->state != GUARD_WATCHING)
        return;

    AUTO_FREE char *fate = errand_describe(status);
    snprintf(guard->fate, sizeof guard->fate, "%s", fate);
    guard->state = status == 0 ? GUARD_FINISHED : GUARD_LOST;
}

void guard_abandon(struct guard *guard)
{
    if (guard->state != GUARD_WATCHING)
        return;
    errand_abandon(guard->watcher);
    snprintf(guard->fate, sizeof guard->fate, "has stopped answering");
    guard->state = GUARD_LOST;
}
