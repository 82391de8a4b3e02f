/* What a runtime schedules by itself, unseen by the kernel. */
#pragma once

#include "base/duration.h"
#include "model/sample.h"
#include "model/stack.h"
#include "model/wait.h"

/* A goroutine, coroutine or virtual thread of the application's; never the runtime's own. */
struct task {
    uint64_t id;               /* not 0, and unique in its process */
    char name[NAME_SIZE];      /* with its kind: "goroutine 7" */
    bool is_main;              /* its process's work is done once it is */
    pid_t thread;              /* the one that runs it now, or 0 */
    struct wait wait;          /* WAIT_NONE: it runs, or is ready to */
    uint64_t wait_mark;        /* tells this wait from its next one, or 0 */
    const struct stack *stack; /* only where stacks are shown; or NULL */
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

/* For sorting and searching by `wakes`. */
int timer_compare(const void *a, const void *b);
