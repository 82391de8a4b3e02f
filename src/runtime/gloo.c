/* Which rank of torch.distributed a process is. rules/gloo.rules has what its threads do. */
#include "runtime/rank.h"

#define SOCKET_LOOP "gloo::transport::tcp::Loop::run*"

/* A rank's children have its environment too, but no connections. */
static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;

    VEC_EACH (thread, &process->threads) {
        if (!stack_find_function(thread->stack, SOCKET_LOOP))
            continue;
        rank_read(inspection, &rank_torchrun_variables);

        /* Ranks that were given their numbers by the program itself are still ranks. */
        if (process->rank != NO_RANK || thread->wait.kind != WAIT_POLL)
            continue;
        process->world_size = 1;
        VEC_EACH (holder, &thread->wait.holders)
            process->world_size += holder->task != ANY_CLIENT;
    }
}

const struct runtime gloo_runtime = {
    .libraries = "libtorch_cpu.so*",
    .classify = classify,
};
