#include "os/waker.h"

#include <signal.h>

#include "base/vec.h"

#define REARM_DELAY (50 * MILLISECOND)

bool waker_arm(struct waker *waker, duration delay)
{
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };
    struct itimerspec first;
    bool is_armed = waker->count > 0 && timer_gettime(waker->timers[0], &first) == 0;
    duration left = is_armed ? duration_from_timespec(first.it_value) : 0;

    /* Callers come at every event, and events come in bursts. */
    if (left > delay - REARM_DELAY)
        return false;
    while (waker->count < ARRAY_COUNT(waker->timers) &&
           timer_create(CLOCK_MONOTONIC, &event, &waker->timers[waker->count]) == 0)
        waker->count++;
    for (size_t i = 0; i < waker->count; i++, delay *= 2)
        timer_settime(waker->timers[i], 0,
                      &(struct itimerspec){ .it_value = duration_to_timespec(delay) }, NULL);
    return is_armed && left == 0;
}

void waker_disarm(struct waker *waker)
{
    while (waker->count > 0)
        timer_delete(waker->timers[--waker->count]);
}

bool waker_keep_armed(struct waker *waker)
{
    waker_arm(waker, 2 * WAKER_REARM_TIME);
    return waker->count > 0;
}
