/*
 * Client libraries with threads of their own that talk to a server for as long as the process
 * lives. Grid Engine's libdrmaa, for one, exchanges a few hundred bytes every 30 s.
 */
#include "base/text.h"
#include "runtime/runtime.h"

#define LIBRARIES "libdrmaa*|libpmix*|libpmi.so*|libpmi2.so*|libslurm*"

/* The idle workers of these are in most numerical programs, and never the cause of a hang. */
#define POOLS "lib*openblas*|libgomp*|libomp*|libiomp5*|libtbb*|libmkl_*"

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
            thread->wait.reach = REACH_OUTSIDE;
    }
}

const struct runtime libraries_runtime = {
    .libraries = LIBRARIES "|" POOLS,
    .classify = classify,
};
