/* asyncio's Task objects, and the coroutines that they are suspended in. */
#pragma once

#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pythreads.h"

struct pytask {
    uint64_t coroutine; /* 0 if it is no task, has ended, or is of a kind that cannot be read */
    uint64_t future;    /* what it awaits; 0 if it runs or is ready to */
    uint64_t name;      /* a string, or the number in "Task-7" */
};

/* The tasks of the loop that runs in the thread with this state. The caller frees the vector. */
pyobject_vec pytask_list(const struct pylayout *layout, uint64_t loop, uint64_t state);

struct pytask pytask_read(const struct pylayout *layout, uint64_t object);

/* The frame of a coroutine or generator that has yet to end, or 0. */
uint64_t pytask_frame(const struct pylayout *layout, uint64_t coroutine);

/* Whether it stands for a call that run_in_executor() has given to a thread or a process. */
bool pytask_is_executor_future(const struct pylayout *layout, uint64_t object);

/* The frames of a suspended task. */
void pytask_list_frames(const struct pylayout *layout, const struct pytask *task,
                        struct pyframes *frames);
