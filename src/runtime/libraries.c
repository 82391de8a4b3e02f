/*
 * Client libraries with threads of their own that talk to a server for as long as the process
 * lives. Grid Engine's libdrmaa, for one, exchanges a few hundred bytes every 30 s.
 */
#include "base/text.h"
#include "runtime/reader.h"

#define LIBRARIES "libdrmaa*|libpmix*|libpmi.so*|libpmi2.so*|libslurm*"

/* The idle workers of these are in most numerical programs, and never the cause of a hang. */
#define POOLS "lib*openblas*|libgomp*|libomp*|libiomp5*|libtbb*|libmkl_*"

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

static void classify(const struct inspection *inspection)
{
    VEC_EACH (thread, &inspection->process->threads) {
        const struct frame *root = runtime_root_frame(thread->stack);

        if (root && text_matches(frame_module_name(root), LIBRARIES))
            thread->role = ROLE_SERVICE;
        else if (runtime_stays_within(thread->stack, POOLS) && thread->role == ROLE_APPLICATION)
            thread->role = ROLE_DELEGATE;
        /* A caller of drmaa_wait sleeps on a condition, but it is the server that it waits for. */
        else if (thread->wait.deadline != DEADLINE_RETRY && thread->wait.reach == REACH_JOB &&
                 stack_find_module(thread->stack, LIBRARIES))
            wait_widen(&thread->wait, REACH_OUTSIDE);
    }
    find_forked_team(inspection);
}

const struct runtime libraries_runtime = {
    .libraries = LIBRARIES "|" POOLS,
    .classify = classify,
};
