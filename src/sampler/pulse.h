/* The files of /proc that tell what one thread does, kept open: a pread costs a fifth of an open.
 */
#pragma once

#include "os/proc.h"

struct pulse {
    int tasks; /* borrowed: see thread_open_tasks() */
    pid_t tid;
    int counters, call, stat; /* -1 until each is needed */
};

struct pulse pulse_make(int tasks, pid_t tid);

/* These are false, or give CALL_GONE, once the thread has gone. A reused id is not followed. */
bool pulse_read_counters(struct pulse *pulse, struct counters *counters);
struct call pulse_read_call(struct pulse *pulse);
bool pulse_read_stat(struct pulse *pulse, struct proc_stat *stat);

/* Whether it has not run since it had these counters. */
bool pulse_is_still(struct pulse *pulse, const struct counters *counters);

/* Closes the files that are read only while the thread is active. */
void pulse_rest(struct pulse *pulse);
void pulse_close(struct pulse *pulse);
