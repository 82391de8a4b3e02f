/*
 * Go. A blocked goroutine has no thread. Timers and sockets show as one thread's epoll call, and
 * the rest of the threads are idle. The process ends with main, so it has no exit to hang in.
 */
#include <string.h>

#include "runtime/runtime.h"

/* The linker puts this first in the program's data, and stripping keeps it. */
static bool recognise(const struct inspection *inspection)
{
    static const char magic[] = "\xff Go buildinf:";
    char page[4096];

    VEC_EACH (mapping, &inspection->target->maps.mappings) {
        if (!mapping->writable || strcmp(mapping->path, inspection->target->program) != 0)
            continue;
        return memory_read(inspection->target->memory, mapping->start, page, sizeof page) &&
               memmem(page, sizeof page, magic, sizeof magic - 1);
    }
    return false;
}

static enum thread_role role_of(const struct inspection *inspection, const struct thread *thread)
{
    const struct stack *stack = thread->stack;

    if (stack_find_function(stack, "runtime.sysmon"))
        return ROLE_SERVICE;
    if (thread->wait.kind != WAIT_FUTEX || stack->count == 0 || !stack->frames->module ||
        strcmp(stack->frames->module->path, inspection->target->program) != 0)
        return ROLE_APPLICATION;

    /* No other part of the runtime sleeps on a futex for a time, so this is sysmon, stripped. */
    if (thread->wait.deadline == DEADLINE_APPLICATION)
        return stack->frames->function ? ROLE_APPLICATION : ROLE_SERVICE;

    /* The collector wakes idle threads every 2 minutes, but one that just ran may hold a timer. */
    return thread->sample.ran ? ROLE_DELEGATE : ROLE_SERVICE;
}

static void classify(const struct inspection *inspection)
{
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread->stack)
            thread->role = role_of(inspection, thread);
    }
}

const struct runtime go_runtime = {
    .name = "go",
    .functions = "runtime.*",
    .reserved_signals = ALL_SIGNALS,
    .open = recognise,
    .classify = classify,
};
