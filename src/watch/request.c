#include "watch/request.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "act/save.h"
#include "base/alloc.h"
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

static void serve(struct watched *watched, const struct signalfd_siginfo *request)
{
    struct supervisor_shared *shared = watched->responder.supervisor->shared;
    struct event *event = &watched->report.snapshot.event;
    bool is_last = request->ssi_int == REQUEST_LAST_REPORT;
    bool was_detached = stderr_reattach();

    shared->acting = true;
    *event = (struct event){ is_last ? EVENT_TERMINATED : EVENT_NONE, .pid = watched->job.root };
    if (loop_look(watched, DEPTH_STACKS))
        save_report(&watched->responder, &watched->report);
    event->kind = EVENT_NONE;
    shared->acting = false;
    if (was_detached)
        stderr_detach();
    if (is_last && request->ssi_pid > 0)
        kill((pid_t)request->ssi_pid, SIGURG);
}

static bool add_event(int events, int fd)
{
    return epoll_ctl(events, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }) == 0;
}

void request_loop(struct loop loop, struct watched *watched, int alarm,
                  void (*on_sigterm)(struct watched *watched, pid_t sender))
{
    /* A signal for the whole group may end the job before the parent can tell of it. */
    sigset_t wanted = make_set();
    sigaddset(&wanted, SIGTERM);

    AUTO_CLOSE int requests = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    AUTO_CLOSE int events = epoll_create1(EPOLL_CLOEXEC);

    loop.alarm = add_event(events, alarm) && add_event(events, requests) ? &events : &alarm;
    for (struct signalfd_siginfo request;;) {
        loop_run(&loop, &watched, 1);
        if ((!watched->asked && !watched->ended) ||
            read(requests, &request, sizeof request) != sizeof request)
            return;
        if (request.ssi_signo == SIGTERM)
            on_sigterm(watched, (pid_t)request.ssi_pid);
        else if (request.ssi_code == SI_QUEUE && request.ssi_int == REQUEST_TERMINATED)
            on_sigterm(watched, watched->responder.supervisor->shared->terminator);
        else if (request.ssi_code == SI_QUEUE && !watched->ended)
            serve(watched, &request);
    }
}
