/*
 * Client libraries with threads of their own that talk to a server for as long as the process
 * lives. Grid Engine's libdrmaa, for one, exchanges a few hundred bytes every 30 s.
 */
#include "base/text.h"
#include "runtime/runtime.h"

#define LIBRARIES "libdrmaa*|libpmix*|libpmi.so*|libpmi2.so*|libslurm*"

static bool recognise(const struct subject *subject)
{
    return maps_find_code(&subject->target->maps, LIBRARIES);
}

static void annotate(const struct subject *subject)
{
    VEC_EACH (thread, &subject->process->threads) {
        const struct frame *root = runtime_root_frame(thread->stack);

        if (root && text_matches(frame_module_name(root), LIBRARIES))
            thread->role = ROLE_SERVICE;
        /* A caller of drmaa_wait sleeps on a condition, but it is the server that it waits for. */
        else if (thread->wait.kind != WAIT_MPI && thread->wait.reach == REACH_JOB &&
                 stack_find_module(thread->stack, LIBRARIES))
            thread->wait.reach = REACH_OUTSIDE;
    }
}

const struct runtime service_runtime = {
    .recognise = recognise,
    .annotate = annotate,
};
