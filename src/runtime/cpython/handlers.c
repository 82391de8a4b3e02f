#include "runtime/cpython/handlers.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/own_code.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pythreads.h"

#define SIGNALS 64
#define RUNTIME_SEARCHED 4096
#define MAX_SEARCHED ((uint64_t)2 << 20)

/* By the signal's number. A function is an integer for SIG_DFL and SIG_IGN, or None if unknown. */
struct handlers {
    struct {
        uint64_t is_pending, function;
    } of[SIGNALS + 1];
};

static bool fits(const struct pylayout *layout, const struct handlers *handlers)
{
    int64_t action;

    if (handlers->of[0].function)
        return false;
    for (int signal = 1; signal <= SIGNALS; signal++) {
        if (!handlers->of[signal].function || handlers->of[signal].is_pending > 1)
            return false;
    }
    return handlers->of[SIGKILL].function == handlers->of[SIGSTOP].function &&
           pyobject_integer(layout, handlers->of[SIGKILL].function, &action) && action == 0;
}

/* The table has no exported name. It is in .bss until 3.11, and then early in _PyRuntime. */
static bool find_handlers(const struct pylayout *layout, struct handlers *handlers)
{
    uint64_t start = layout->minor >= 12 ? layout->runtime : layout->image->zeroed_start;
    size_t size =
        layout->minor >= 12 ? RUNTIME_SEARCHED : MIN(layout->image->zeroed_size, MAX_SEARCHED);
    size_t skipped = -start % sizeof(uint64_t);
    AUTO_FREE uint8_t *bytes = alloc_zeroed(size + 1, 1);

    if (!memory_read(layout->target->memory, start + skipped, bytes, size - MIN(size, skipped)))
        return false;
    for (size_t at = 0; at + sizeof *handlers <= size; at += sizeof(uint64_t)) {
        const struct handlers *candidate = (const void *)(bytes + at);

        if (fits(layout, candidate)) {
            *handlers = *candidate;
            return true;
        }
    }
    return false;
}

/* Without such an `except` around the main thread's wait, SIGINT only kills, as it does in C. */
static bool expects_interrupt(const struct inspection *inspection, const struct pylayout *layout)
{
    const struct process *process = inspection->process;
    const struct thread *main_thread = process_thread(process, process->pid);
    uint64_t state = main_thread ? pythreads_state(inspection, main_thread) : 0;
    struct pyframes frames;

    pythreads_list_frames(layout, state, PYTHREADS_MAX_FRAMES, &frames);
    for (size_t i = 0; i < frames.count; i++) {
        struct frame frame;

        /* A library's bare `except` only tidies up, and raises again. */
        if (pycode_name(layout, frames.items[i], &frame) && frame_is_own(&frame) &&
            pycode_has_bare_except(layout, frames.items[i]))
            return true;
        if ((pycode_mentions(layout, frames.items[i], "KeyboardInterrupt") ||
             pycode_mentions(layout, frames.items[i], "BaseException")) &&
            !pycode_is(layout, frames.items[i], "*", "*/subprocess.py|*/threading.py"))
            return true;
    }
    return frames.truncated;
}

void handlers_classify(const struct inspection *inspection)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    struct process *process = inspection->process;
    struct handlers handlers;

    if (runtime_alarm_would_kill(inspection) && pythreads_may_use(inspection, "alarm"))
        runtime_allow_for_alarm(process);

    /* In a job of one thread there is nobody to send SIGINT. */
    bool matters = (process->caught_signals & process->reserved_signals) ||
                   inspection->snapshot->processes.count > 1 || process->threads.count > 1;
    if (!matters || !find_handlers(layout, &handlers))
        return;

    for (int signal = 1; signal <= SIGNALS; signal++) {
        if ((process->reserved_signals & SIGNAL_BIT(signal)) &&
            !pyobject_is(layout, handlers.of[signal].function, "int|NoneType"))
            process->reserved_signals &= ~SIGNAL_BIT(signal);
    }

    uint64_t standard =
        pyobject_attribute(layout, pyobject_module(layout, "_signal"), "default_int_handler");
    if (handlers.of[SIGINT].function == standard && !expects_interrupt(inspection, layout))
        process->reserved_signals |= SIGNAL_BIT(SIGINT);
}
