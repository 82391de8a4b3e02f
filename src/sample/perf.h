/* Capturing a running thread from a timer interrupt, which it cannot notice. */
#pragma once

#include "sample/capture.h"

/* False if the kernel does not allow it, or the thread did not run soon enough. */
bool perf_capture(pid_t tid, struct capture *capture);

/* The same in steps, for one who captures a thread again and again. All zeroes is none. */
struct perf_trap {
    struct perf_event_mmap_page *ring;
    int event;
    bool is_armed;
};

/* This step alone may take privilege. Returns the event's descriptor, or -1. */
int perf_open(pid_t tid);

/* It takes over the descriptor, even if it fails. */
bool perf_trap_map(struct perf_trap *trap, int event);

/* It springs once, when the thread has had some more microseconds on a CPU. */
void perf_trap_arm(struct perf_trap *trap);

/* False if it has yet to spring. `time` is by duration_now(). */
bool perf_trap_collect(struct perf_trap *trap, struct capture *capture, duration *time);

void perf_trap_close(struct perf_trap *trap);
