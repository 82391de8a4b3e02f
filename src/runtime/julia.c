/*
 * Julia. Tasks' timers and descriptors are those of the epoll call of whichever thread runs the
 * event loop, so only the runtime's own threads need telling.
 */
#include "base/text.h"
#include "runtime/runtime.h"

#define RUNTIME_FILES "libjulia-internal.so*"
#define COLLECTORS "jl_*gc*_threadfun"

static bool is_service(const struct thread *thread)
{
    /* The kernel's thread for libuv's io_uring. It has no call and no stack. */
    if (text_matches(thread->name, "iou-sqp-*"))
        return true;
    return runtime_stays_within(thread->stack, RUNTIME_FILES) &&
           (thread->wait.kind == WAIT_SIGNAL || stack_find_function(thread->stack, COLLECTORS));
}

static void classify(const struct inspection *inspection)
{
    VEC_EACH (thread, &inspection->process->threads) {
        if (is_service(thread))
            thread->role = ROLE_SERVICE;
    }
}

const struct runtime julia_runtime = {
    .name = "julia",
    .libraries = RUNTIME_FILES,
    .functions = "jl_*|ijl_*",
    .reserved_signals = USER_SIGNALS, /* one asks for a profile, and one suspends a thread */
    .classify = classify,
};
