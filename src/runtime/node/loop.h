/* The libuv event loop in which a thread waits. */
#pragma once

#include "runtime/runtime.h"

#define UV_HANDLE_TYPES 18
#define UV_LISTED 32

enum uv_type {
    UV_ASYNC = 1,
    UV_FS_EVENT = 3,
    UV_FS_POLL = 4,
    UV_PIPE = 7,
    UV_POLL = 8,
    UV_PROCESS = 10,
    UV_TCP = 12,
    UV_TIMER = 13,
    UV_TTY = 14,
    UV_UDP = 15,
    UV_SIGNAL = 16,
};

struct uv_handle {
    enum uv_type type;
    uint64_t address;
};

struct uv_loop {
    unsigned keepers[UV_HANDLE_TYPES]; /* by type: the handles that keep it from ending */
    struct uv_handle list[UV_LISTED];  /* the first of those */
    size_t listed;
    uint64_t signals;         /* those that it has handlers for */
    bool has_idle_collection; /* V8 has set a timer to collect garbage */
    bool has_other_timer;     /* a timer of any other kind may be set */
};

/* Whether the thread sleeps in the call that loops wait in. */
bool uv_loop_may_hold(const struct thread *thread);

/* False if the loop was not found, or not read to its end. */
bool uv_loop_read(struct uv_loop *loop, const struct inspection *inspection,
                  const struct thread *thread);

/* "event loop with 1 child process, 2 pipes". The caller owns it. */
char *uv_loop_describe(const struct uv_loop *loop);
