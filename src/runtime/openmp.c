/* OpenMP after a fork. */
#include "base/text.h"
#include "runtime/reader.h"

#define GNU_OPENMP "libgomp*"

/* libgomp alone does nothing at a fork, so the child still counts on the parent's threads. */
static void find_forked_team(const struct inspection *inspection)
{
    struct thread *main_thread = process_thread(inspection->process, inspection->process->pid);
    const struct frame *inner = main_thread ? stack_find_outside_system(main_thread->stack) : NULL;

    if (!inner || !text_matches(frame_module_name(inner), GNU_OPENMP) ||
        !reader_futex(main_thread) ||
        stack_find_function(main_thread->stack, "omp_set_*lock*|GOMP_critical*|GOMP_atomic*"))
        return;
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread != main_thread &&
            (!thread->stack || stack_find_module(thread->stack, GNU_OPENMP)))
            return;
    }
    if (runtime_is_forked(inspection))
        main_thread->wait.origin = ORIGIN_FORKED_TEAM;
}

const struct runtime openmp_runtime = {
    .libraries = GNU_OPENMP,
    .classify = find_forked_team,
};
