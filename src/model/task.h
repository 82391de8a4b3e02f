/* What a runtime schedules by itself, unseen by the kernel. */
#pragma once

#include "base/duration.h"
#include "model/stack.h"
#include "model/wait.h"

/* A goroutine, coroutine or virtual thread. */
struct task {
    uint64_t id;               /* not 0, and unique in its process */
    pid_t thread;              /* the one that runs it now, or 0 */
    struct wait wait;          /* WAIT_NONE: it runs, or is ready to */
    const struct stack *stack; /* or NULL */
};
typedef VEC(struct task) task_vec;

/* A timer of the application's. */
struct timer {
    uint64_t wakes;  /* the id of that task; 0 if it could wake any part of its process */
    duration due;    /* from the time of the look */
    duration period; /* 0 if it fires once */
};
typedef VEC(struct timer) timer_vec;

void task_vec_clear(task_vec *tasks);
