/* The interpreter's state for each thread, and the frames that it is in. No stack is unwound. */
#pragma once

#include "runtime/cpython/pylayout.h"
#include "runtime/runtime.h"

#define PYTHREADS_MAX_FRAMES 512

/* The state of the CPython runtime. */
struct python {
    struct pylayout layout;
    VEC(struct pythread) threads; /* those of newer interpreters first */
    bool has_threads;
};

struct pythread {
    struct thread *thread;
    uint64_t state; /* a PyThreadState */
};

/* Addresses for pycode.h, innermost first. Some are markers, which belong to no function. */
struct pyframes {
    uint64_t items[PYTHREADS_MAX_FRAMES];
    size_t count;
    bool truncated;
};

static inline const struct pylayout *pythreads_layout(const struct inspection *inspection)
{
    return &((const struct python *)inspection->state)->layout;
}

/* The thread's state in the newest interpreter where it runs Python code, or 0. */
uint64_t pythreads_state(const struct inspection *inspection, const struct thread *thread);

/* The live thread that has this state, or NULL. */
struct thread *pythreads_owner(const struct inspection *inspection, uint64_t state);

/* Lists no more than `limit` frames. */
void pythreads_list_frames(const struct pylayout *layout, uint64_t state, size_t limit,
                           struct pyframes *frames);

/* The innermost that matches (see pycode_is), or 0. */
uint64_t pythreads_find_frame(const struct pylayout *layout, const struct pyframes *frames,
                              const char *functions, const char *files);

/*
 * Whether a call on some thread's stack uses a global or an attribute of this name. A forked
 * process has its parent's calls too. Those of multiprocessing are left out.
 */
bool pythreads_may_use(const struct inspection *inspection, const char *name);

/* If these frames wait for all of a queue's or a pool's items: how many are left. Or else 0. */
uint64_t pythreads_read_backlog(const struct pylayout *layout, const struct pyframes *frames);
