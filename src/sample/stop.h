/* Stopping one thread for an instant. */
#pragma once

#include "sample/capture.h"

/* What a thread did, microseconds before it would be stopped. */
struct stop_glance {
    struct counters counters;
    struct call call;
    bool hit_call;        /* it had entered one all the same, which failed and was started again */
    duration stop_length; /* from then until it was let go */
};

struct stop_request {
    pid_t pid, tid;
    uint64_t start_time; /* the thread's, in case its id has been reused */
    int tasks;           /* see thread_open_tasks() */
    int memory_fd;
    bool is_stopped;                      /* already, by a signal */
    struct tracer *tracer;                /* the one that follows the job, or NULL */
    const struct counters *only_if_still; /* unless NULL, give up if it has run since */
    struct stop_glance *if_running; /* unless NULL, it is filled in, and give up if it sleeps */
};

/* Returns within a deadline, and never leaves the thread stopped or takes a signal from it. */
enum stack_gap stop_capture(const struct stop_request *request, struct capture *capture);
