/*
 * Node. The application's timers and descriptors are those of an event loop's epoll call. It exits
 * when the loop has nothing left, so there is no phase in which it waits for threads.
 */
#include <string.h>

#include "base/text.h"
#include "runtime/perfmap.h"

#define PROGRAMS "node|nodejs"
#define RUNTIME_FILES PROGRAMS "|libnode.so*|libuv.so*"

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

/* Cuts ":12" from the end of `text`, and returns the number; or 0. */
static unsigned cut_number(char *text)
{
    char *colon = strrchr(text, ':');

    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (unsigned)strtoul(colon + 1, NULL, 10);
}

/* "JS:*work /srv/job.js:3:14": the kind of code, its tier, and the function and where it begins. */
static void read_name(char *name, struct frame *frame, struct catalog *catalog)
{
    if (text_matches(name, "[A-Z]*:* *:[1-9]*")) {
        name = strchr(name, ':') + 1;
        name += strspn(name, "~^+*'");

        /* Both may hold spaces, as in "get size", but most files have a full path. */
        char *file = strstr(name, " /") ?: strstr(name, " file:") ?: strrchr(name, ' ');
        unsigned last = cut_number(file);

        *file++ = '\0';
        frame->line = cut_number(file) ?: last;
        frame->file = frame->line ? catalog_string(catalog, file) : NULL;
    }
    frame->function = catalog_string(catalog, *name ? name : "<anonymous>");
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    perfmap_name_frames(inspection, thread, trace, read_name, NULL);
}

static void classify(const struct inspection *inspection)
{
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread->stack && thread->tid != inspection->process->pid)
            thread->role = role_of(thread);
    }
}

const struct runtime node_runtime = {
    .name = "node",
    .programs = PROGRAMS,
    .libraries = "libnode.so*",
    .functions = "uv_*|node::*",
    .reserved_signals = SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGWINCH) | END_REQUESTS,
    .state_size = sizeof(struct perfmap),
    .frames = add_frames,
    .classify = classify,
    .close = perfmap_close,
};
