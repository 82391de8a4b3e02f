#include "watch/request.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "judge/event.h"
#include "os/stderr.h"

static sigset_t make_set(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGURG);
    return set;
}

void request_send(pid_t watcher, enum request request)
{
    sigqueue(watcher, SIGURG, (union sigval){ .sival_int = (int)request });
}

bool request_and_wait(pid_t watcher, enum request request, duration limit)
{
    sigset_t answer = make_set();
    struct timespec length = duration_to_timespec(limit);

    sigprocmask(SIG_BLOCK, &answer, NULL);
    request_send(watcher, request);
    return sigtimedwait(&answer, NULL, &length) == SIGURG;
}

static void serve(const struct supervisor *supervisor, struct subject *subject,
                  const struct signalfd_siginfo *request)
{
    struct report *report = watch_report(subject->watch);
    bool is_last = request->ssi_int == REQUEST_LAST_REPORT;
    bool was_parked = stderr_reattach();

    supervisor->shared->acting = true;
    supervisor_allow(supervisor, WATCH_LOOK_LIMIT);
    if (watch_look(subject->watch, LOOK_STACKS)) {
        if (is_last)
            event_add_termination(report, subject->job.root);
        act_record(&subject->actor, report);
        act_save(&subject->actor, report);
    }
    supervisor->shared->acting = false;
    if (was_parked)
        stderr_detach();
    if (is_last && request->ssi_pid > 0)
        kill((pid_t)request->ssi_pid, SIGURG);
}

static bool add_event(int events, int fd)
{
    return epoll_ctl(events, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }) == 0;
}

void request_loop(const struct loop_plan *plan, const struct supervisor *supervisor,
                  struct subject *subject, int alarm)
{
    sigset_t wanted = make_set();
    AUTO_CLOSE int requests = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    AUTO_CLOSE int events = epoll_create1(EPOLL_CLOEXEC);
    bool can_serve = add_event(events, alarm) && add_event(events, requests);

    for (struct signalfd_siginfo request;;) {
        loop_run(plan, supervisor, subject, 1, can_serve ? events : alarm);
        if (subject->done || read(requests, &request, sizeof request) != sizeof request)
            return;
        if (request.ssi_code == SI_QUEUE)
            serve(supervisor, subject, &request);
    }
}
