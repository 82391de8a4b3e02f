/* The tasks of Julia 1.12, and the threads that run them. */
#pragma once

#include "runtime/runtime.h"

#define JULIA_MAX_TASKS 20000

struct jlthread {
    struct thread *thread;
    uint64_t task; /* the one on whose stack it is */
    bool is_idle;  /* it sleeps in the scheduler */
};

struct jltask {
    uint64_t address;
    uint64_t queue;   /* the list in which it waits */
    uint64_t joiners; /* the list of those that wait for it */
    uint64_t roots;   /* the collector's innermost frame on its stack */
    bool is_main;
    const struct jlthread *host; /* the thread that is on its stack, or NULL */
};

struct jltasks {
    VEC(struct jlthread) threads;
    VEC(struct jltask) list; /* those that have started and not ended, but for Julia's own */
    uint64_t pointer_guard;  /* with which glibc hides the registers that it saves */
};

/* `states` is the address of jl_all_tls_states, and `count` that of its size. False unless whole.
 */
bool jltasks_read(struct jltasks *tasks, const struct inspection *inspection, uint64_t states,
                  uint64_t count);
void jltasks_clear(struct jltasks *tasks);

/* The roots of the task that the thread is on, or 0. */
uint64_t jltasks_roots_on(const struct jltasks *tasks, struct memory *memory,
                          const struct thread *thread);

/* Where a task that no thread is on will go on. False if that cannot be read. */
bool jltask_position(const struct jltasks *tasks, const struct jltask *task, struct memory *memory,
                     struct position *position);

/* Changes when the variables on its stack do. */
uint64_t jltask_mark(const struct jltask *task, struct memory *memory);
