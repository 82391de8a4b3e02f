/*
 * Timers that send the caller's process SIGCONT, so that a SIGSTOP holds it only for a while. A
 * caller that rearms them in time gets no signal unless it is stopped.
 *
 * One periodic timer would not do: the kernel rearms it only when its signal is read, and the next
 * SIGSTOP discards that signal. So each fires once, after twice the delay of the one before.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/duration.h"

#define WAKER_TIMERS 16
#define WAKER_REARM_TIME (100 * MILLISECOND)

/* All zeroes is one that is not armed. */
struct waker {
    timer_t timers[WAKER_TIMERS];
    size_t count;
};

/* `delay` is that of the first timer. True if that one has fired since the last call. */
bool waker_arm(struct waker *waker, duration delay);
void waker_disarm(struct waker *waker);

/* For a tracer, whose tracees wait for it: to be called every WAKER_REARM_TIME. False on failure.
 */
bool waker_keep_armed(struct waker *waker);
