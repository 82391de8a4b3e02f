/*
 * OpenMP. Under OMP_WAIT_POLICY=active its threads spin at locks and barriers and between regions,
 * and LLVM's always spin at locks. As in MPI, a call that never returns tells a hang from a loop.
 */
#include "base/text.h"
#include "runtime/reader.h"
#include "stack/exports.h"

#define GNU_OPENMP "libgomp*"
#define LIBRARIES GNU_OPENMP "|libomp.*|libomp-*|libiomp5*"

static bool is_in_openmp(const struct frame *frame)
{
    return text_matches(frame_module_name(frame), LIBRARIES);
}

/* A barrier runs tasks without returning, and samples could miss them if they are short. */
static bool may_run_tasks(const struct inspection *inspection, const struct step *caller)
{
    const struct image *image = images_at(&inspection->code->images, caller->site->pc);

    return !image || exports_has_import(inspection->target->memory, image,
                                        "GOMP_task|GOMP_taskloop*|__kmpc_omp_task_alloc");
}

static void read_spin(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace)
{
    const struct stack *stack = thread->stack;
    const struct frame *entry = stack_find_outside_system(stack);

    if (thread_is_asleep(thread) || !entry || !is_in_openmp(entry) || entry->guessed)
        return;

    /* A worker with nothing left to do gets more only from a thread that is seen to move. */
    if (stack->complete && stack_stays_within(stack, LIBRARIES)) {
        runtime_declare_spin(inspection, thread, (struct spin){ WAIT_OTHER, .call = "OpenMP" });
        return;
    }
    while (entry + 1 < stack->frames + stack->count && is_in_openmp(entry + 1))
        entry++;

    size_t caller = (size_t)(entry - stack->frames) + 1;
    if (caller >= trace->count)
        return;

    bool is_for_lock = text_matches(entry->function, "*_lock*|*critical*");
    runtime_declare_spin(inspection, thread,
                         (struct spin){ WAIT_OTHER, entry->function ?: "OpenMP",
                                        runtime_mark_variables(inspection, trace, caller),
                                        entry + 1 });
    thread->wait.transport = TRANSPORT_UNKNOWN;
    if (is_for_lock || !may_run_tasks(inspection, &trace->steps[caller]))
        thread->wait.return_address = runtime_return_address(trace, caller);
}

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
    if (inspection->process->is_forked)
        main_thread->wait.origin = ORIGIN_FORKED_TEAM;
}

const struct runtime openmp_runtime = {
    .libraries = LIBRARIES,
    .has_busy_waits = true,
    .wait = read_spin,
    .classify = find_forked_team,
};
