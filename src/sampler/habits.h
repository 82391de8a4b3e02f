/*
 * Whether a running thread may be stopped, where perf is refused. Nothing tells which call it is
 * in, if any, and a stop cuts a large read or write short. So it is judged by what it has done:
 * it must compute, move no more than scraps of data, and sleep only where a stop does no harm.
 */
#pragma once

#include "sampler/pulse.h"

/* All zeroes is a thread of which nothing is known. */
struct habits {
    uint64_t io_bytes, io_calls, system_ticks; /* at the last check */
    struct counters counters;
    duration credit;      /* how much more time it may spend in the kernel */
    duration clean_since; /* its time on a CPU, at its last offence */
    duration barred_until, bar;
};

/* Notes where it was seen asleep. */
void habits_note_sleep(struct habits *habits, const struct call *call);

/* Notes that a stop has caught it in a call after all. */
void habits_note_hit(struct habits *habits);

bool habits_allow_stop(struct habits *habits, struct pulse *pulse, const struct counters *counters);
