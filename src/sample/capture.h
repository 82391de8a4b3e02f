/* A thread's registers, and the top of its stack, at one instant. */
#pragma once

#include "model/policy.h"
#include "model/snapshot.h"
#include "sample/arch.h"

#define CAPTURE_STACK_SIZE 61440 /* perf_event_open takes less than 64 KiB */

struct tracer; /* see tracer.h: while there is one, all stops go through it */

struct capture {
    struct registers registers;
    uint64_t stack_address;
    size_t stack_size; /* 0 for a thread that sleeps, whose stack can be read in place */
    uint8_t stack[CAPTURE_STACK_SIZE];
};

enum capture_need {
    NEED_SAMPLE,    /* as NEED_POSITION, but only if it can be had at once and with no stop */
    NEED_POSITION,  /* sp, pc and arguments: all that the kernel tells of a blocked thread */
    NEED_REGISTERS, /* the others too */
};

/* Whether the call is a sleep that a stop leaves as it was. */
bool capture_is_resumable(long call);

/* The registers that a blocked thread's call gives. */
struct registers capture_position(const struct call *call);

/*
 * Samples the thread afresh and captures it in the least intrusive way that meets the need and the
 * policy. `memory_fd` is the process's `mem`. Returns GAP_NONE, or why it could not.
 */
enum stack_gap capture_thread(const struct process *process, struct thread *thread, int memory_fd,
                              enum capture_need need, enum stop_policy policy,
                              struct tracer *tracer, struct capture *capture);
