/* One thread's counters and system call, read without stopping it. */
#pragma once

#include "model/snapshot.h"

/* Opens the directory that the functions below take as `tasks`. Returns -1 on failure. */
int thread_open_tasks(pid_t pid);

/* False if the thread has gone. */
bool thread_read_counters(int tasks, pid_t tid, struct counters *counters);

/* Of a `schedstat` file. False if the kernel keeps no such figures. */
bool thread_parse_counters(const char *text, struct counters *counters);

bool thread_counters_are_same(const struct counters *a, const struct counters *b);

/* Whether the thread has not run since it had these counters. */
bool thread_is_still(int tasks, pid_t tid, const struct counters *counters);

/* These read and parse a `syscall` file. */
struct call thread_read_call(int tasks, pid_t tid);
struct call thread_parse_call(const char *text);

/* Asks where in the kernel the thread sleeps, when its call leaves that open. */
void thread_locate_sleep(int tasks, pid_t tid, struct thread_sample *sample);

enum thoroughness {
    READ_CHANGES, /* trust that a thread which has not run is as it was */
    READ_ALL,     /* it may have been woken, and still wait for a CPU */
    READ_ONCE,    /* the same, but no later look will compare its I/O */
};

/*
 * Brings thread->sample and the name up to date. If the thread has gone on to something else, its
 * wait and stack are dropped. False if it has ended.
 */
bool thread_sample(int tasks, struct thread *thread, enum thoroughness thoroughness);
