/* epoll_wait has no timeout, but watches a timerfd that fires in 12 s. */
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

static int await_flush(int timer)
{
    int poller = epoll_create1(0);
    struct epoll_event event = { .events = EPOLLIN };

    epoll_ctl(poller, EPOLL_CTL_ADD, timer, &event);
    return epoll_wait(poller, &event, 1, -1) != 1;
}

int main(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct itimerspec when = { .it_value.tv_sec = 12 };

    timerfd_settime(timer, 0, &when, NULL);
    return await_flush(timer);
}
