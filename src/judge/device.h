/* What the readings of a process's GPUs mean. Activity can show work, but its absence no hang. */
#pragma once

#include "model/snapshot.h"

/* Where a process has several, the last counts. */
enum device_state {
    DEVICE_IDLE,    /* or it has none */
    DEVICE_WAITING, /* a kernel runs on hardly any cores, as a collective's does while it waits */
    DEVICE_RUNNING, /* a kernel runs, and may spin or compute */
    DEVICE_UNKNOWN,
    DEVICE_WORKING, /* it computes or moves memory */
};

enum device_state device_state(const struct process *process);
