/*
 * A loop around sched_yield, as in OpenBLAS, is a wait for as long as its function neither returns
 * nor changes a variable. It may also be watching the clock, so such a wait always has a way out.
 */
#include <sys/param.h>

#include "base/text.h"
#include "runtime/runtime.h"

#define YIELDS "sched_yield|__sched_yield|__GI___sched_yield|__GI_sched_yield"
#define WRAPPERS "*gthread_yield*|*this_thread::yield*|*yield_now*|thrd_yield"
#define MAX_INNER_FRAMES 4

/* The frame of the loop, or trace->count if the thread is in none. */
static size_t find_loop(const struct inspection *inspection, const struct thread *thread,
                        const struct trace *trace)
{
    const struct frame *frames = thread->stack->frames;
    size_t count = MIN(trace->count, thread->stack->count), loop = 1;

    if (count > 0 && text_matches(frames[0].function, YIELDS)) {
        while (loop < count && text_matches(frames[loop].function, WRAPPERS))
            loop++;
        return loop;
    }

    /* A sample may also fall in the loop itself, or in a stub or a small function that it calls. */
    for (loop = 0; thread->history.spin_mark && loop < MIN(count, MAX_INNER_FRAMES); loop++) {
        if (loop + 1 < count &&
            runtime_mark_variables(inspection, trace, loop) == thread->history.spin_mark)
            return loop;
    }
    return trace->count;
}

static void read_wait(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace)
{
    if (!inspection->process->never_spins || thread_is_asleep(thread))
        return;

    size_t loop = find_loop(inspection, thread, trace);
    if (loop + 1 >= MIN(trace->count, thread->stack->count))
        return;
    runtime_declare_spin(inspection, thread,
                         (struct spin){ WAIT_OTHER, "sched_yield",
                                        runtime_mark_variables(inspection, trace, loop),
                                        &thread->stack->frames[loop + 1] });
    thread->wait.reach = REACH_OUTSIDE;
    thread->wait.return_address = runtime_return_address(trace, loop + 1);
}

const struct runtime yield_runtime = {
    .wait = read_wait,
};
