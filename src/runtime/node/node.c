/*
 * Node. The application's timers and descriptors are those of an event loop's epoll call, and only
 * a thread that waits there can act on them. It exits when the loop has nothing left, so there is
 * no phase in which it waits for threads.
 */
#include "base/alloc.h"
#include "runtime/node/keepers.h"

#define RUNTIME_FILES NODE_PROGRAMS "|" NODE_LIBRARIES "|libuv.so*"

static enum thread_role role_of(const struct thread *thread)
{
    const struct stack *stack = thread->stack;

    /* It keeps the `timeout` of a script that the vm module runs. */
    if (stack_find_function(stack, "node::Watchdog::Run*"))
        return ROLE_DELEGATE;
    if (!stack->complete || !stack_stays_within(stack, RUNTIME_FILES) ||
        stack_find_function(stack, "node::SpinEventLoop*|node::worker::*|Builtins_*"))
        return ROLE_APPLICATION;

    /* V8's helpers and its scheduler of delayed tasks, or one of libuv's pool while it is idle. */
    bool is_idle = thread->wait.kind == WAIT_COND || thread->wait.kind == WAIT_SEMAPHORE ||
                   thread->wait.kind == WAIT_POLL;
    return is_idle && runtime_is_called_from(stack, "uv_cond_wait|uv_sem_wait|uv_run")
               ? ROLE_SERVICE
               : ROLE_APPLICATION;
}

/* spawnSync() has a loop of its own, which runs in the middle of the script. */
static bool has_run_script(const struct stack *stack)
{
    return stack_find_function(stack, "node::SpinEventLoop*") &&
           !stack_find_function(stack, "node::SyncProcessRunner::*|Builtins_*");
}

static void classify_loop(const struct inspection *inspection, struct thread *thread)
{
    struct uv_loop loop;
    bool is_read = uv_loop_read(&loop, inspection, thread);

    /* Handlers that could not be read may be the application's. Node follows a terminal's size. */
    if (thread->tid == inspection->process->pid)
        inspection->process->reserved_signals &=
            (is_read ? ~loop.signals : 0) | SIGNAL_BIT(SIGWINCH);
    if (!is_read)
        return;
    if (thread->tid == inspection->process->pid && inspection->files->wants_clues &&
        has_run_script(thread->stack))
        node_keepers_read(inspection->state, inspection, &loop);
    alloc_replace(&thread->wait.object, uv_loop_describe(&loop));
    if (thread->wait.deadline == DEADLINE_APPLICATION && loop.has_idle_collection &&
        !loop.has_other_timer)
        thread->wait.deadline = DEADLINE_RETRY;
}

static void classify(const struct inspection *inspection)
{
    inspection->process->keepers.count = 0;
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread->stack && thread->tid != inspection->process->pid)
            thread->role = role_of(thread);
        if (thread->role == ROLE_APPLICATION && uv_loop_may_hold(thread))
            classify_loop(inspection, thread);
    }
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    v8_frames_name(inspection->state, inspection, thread, trace);
}

static void close_reader(void *state)
{
    struct v8_frames *reader = state;

    v8_lines_clear(&reader->lines);
}

const struct runtime node_runtime = {
    .name = "node",
    .programs = NODE_PROGRAMS,
    .libraries = NODE_LIBRARIES,
    .functions = "uv_*|node::*|v8::*|Builtins_*",
    .reserved_signals = SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGWINCH) | END_REQUESTS,
    .state_size = sizeof(struct v8_frames),
    .frames = add_frames,
    .classify = classify,
    .close = close_reader,
};
