/*
 * Node. The application's timers and descriptors are those of an event loop's epoll call. It exits
 * when the loop has nothing left, so there is no phase in which it waits for threads.
 */
#include "runtime/runtime.h"

#define PROGRAMS "node|nodejs"
#define RUNTIME_FILES PROGRAMS "|libnode.so*|libuv.so*"

static bool recognise(const struct specimen *specimen)
{
    return runtime_program_is(specimen, PROGRAMS) ||
           maps_find_code(&specimen->target->maps, "libnode.so*");
}

static enum thread_role role_of(const struct thread *thread)
{
    const struct stack *stack = thread->stack;

    if (!stack->complete || !runtime_stays_within(stack, RUNTIME_FILES) ||
        stack_find_function(stack, "node::SpinEventLoop*|node::worker::*|Builtins_*"))
        return ROLE_APPLICATION;

    /* V8's helpers and its scheduler of delayed tasks, or one of libuv's pool while it is idle. */
    bool is_idle = thread->wait.kind == WAIT_COND || thread->wait.kind == WAIT_SEMAPHORE ||
                   thread->wait.kind == WAIT_POLL;
    return is_idle && runtime_is_called_from(stack, "uv_cond_wait|uv_sem_wait|uv_run")
               ? ROLE_SERVICE
               : ROLE_APPLICATION;
}

static void annotate(const struct specimen *specimen)
{
    VEC_EACH (thread, &specimen->process->threads) {
        if (thread->stack && thread->tid != specimen->process->pid)
            thread->role = role_of(thread);
    }
}

const struct runtime node_runtime = {
    .name = "node",
    .recognise = recognise,
    .annotate = annotate,
};
