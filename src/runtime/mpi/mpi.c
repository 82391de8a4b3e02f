/*
 * MPI ranks spin while they wait, so a deadlock uses as much CPU, and has the same stacks, as a
 * healthy loop of short calls. What differs is that the call never returns, and that the caller's
 * frames and registers, and the transport's shared memory, do not change.
 */
#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/mpi.h"
#include "runtime/mpi/shared_memory.h"
#include "runtime/mpi/transport.h"
#include "runtime/rank.h"

#define INTERNALS                                                                                  \
    MPI_LIBRARIES "|libopen-pal*|libopen-rte*|mca_*|libmca_*|libpmix*|libevent*|libuc[mpst]*|"     \
                  "libfabric*|libpsm*|libibverbs*|librdmacm*"
#define CALLS_THAT_RETURN                                                                          \
    "MPI_Test*|MPI_I[!n]*|MPI_Info*|MPI_Wtime|MPI_Request_*|MPI_Comm_rank|MPI_Comm_size|MPI_*ack|" \
    "MPI_Reduce_local"
/* These copy, pack or reduce a message's data. Waiting never enters them. */
#define DATA_FUNCTIONS                                                                             \
    "process_vm_*|*_ep_[gp][eu]t_zcopy|ompi_op_*buff_*|opal_convertor_*pack|opal_datatype_copy_*|" \
    "ucp_dt_*pack|MPIR_Localcopy|MPIR_Reduce_local|MPIR_Typerep_*pack"
/* Where MPI-IO has called one of these, it waits for ranks, and not for a file server. */
#define COLLECTIVES                                                                                \
    "*MPI_Barrier|*MPI_Bcast|*MPI_All[grt]*|*MPI_Gather*|ompi_coll_base_*|mca_coll_*"

/* While messages flow there is no stall, and no need to look at the ranks' registers. */
static bool open_mpi(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    uint64_t hash = shared_memory_hash(inspection->target);

    rank_read_usual(inspection);
    process->may_spin = hash == process->shared_memory_hash || process->shared_memory_hash == 0;
    process->shared_memory_hash = hash;
    return true;
}

/* "MPI_Recv", from the outermost frame that names it. Tail calls and Fortran hide the plain name.
 */
static char *name_call(const struct stack *stack, const struct frame *entry)
{
    for (const struct frame *frame = entry + 1; frame-- > stack->frames;) {
        if (text_matches(frame->function, "MPI_[A-Z][a-z]*|PMPI_[A-Z][a-z]*"))
            return alloc_string(strchr(frame->function, 'M'));
        if (text_matches(frame->function, "ompi_mpi_finalize|MPII_Finalize"))
            return alloc_string("MPI_Finalize");
    }
    if (!text_matches(entry->function, "mpi_?*_|pmpi_?*_|ompi_?*_f"))
        return alloc_string("MPI");

    const char *name = strchr(entry->function, '_') + 1;
    char *call = alloc_format("MPI_%c%s", toupper((unsigned char)*name), name + 1);
    for (char *end; (end = strrchr(call, '_')) > call + 3 && (!end[1] || strcmp(end, "_f") == 0);)
        *end = '\0';
    return call;
}

static uint64_t mark_caller(const struct inspection *inspection, const struct trace *trace,
                            size_t caller)
{
    uint64_t mark =
        runtime_mark_step(inspection->process->shared_memory_hash, &trace->steps[caller]);

    return hash_number(mark, runtime_mark_variables(inspection, trace, caller));
}

/* MPI runs the application's reductions and attribute callbacks, which may compute for long. */
static bool is_called_back(const struct inspection *inspection, const struct stack *stack,
                           size_t caller)
{
    for (const struct frame *frame = stack->frames; frame < stack->frames + caller; frame++) {
        if (frame->module && !frame->guessed &&
            (frame->module == stack->frames[caller].module ||
             strcmp(frame->module->path, inspection->target->program) == 0))
            return true;
    }
    return false;
}

static void read_wait(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace)
{
    const struct stack *stack = thread->stack;
    size_t caller = stack->count;

    while (caller > 0 &&
           !text_matches(frame_module_name(&stack->frames[caller - 1]), MPI_LIBRARIES))
        caller--;
    if (caller == 0 || caller == stack->count || stack_stays_within(stack, INTERNALS) ||
        thread->wait.kind == WAIT_FILESYSTEM || wait_is_for_lock(&thread->wait))
        return;

    AUTO_FREE char *call = name_call(stack, &stack->frames[caller - 1]);
    if (text_matches(call, CALLS_THAT_RETURN) || is_called_back(inspection, stack, caller) ||
        stack_find_function(stack, DATA_FUNCTIONS))
        return;
    runtime_declare_spin(inspection, thread,
                         (struct spin){ WAIT_MPI, call, mark_caller(inspection, trace, caller),
                                        &stack->frames[caller] });
    wait_add_holder(&thread->wait, (struct holder){ .kind = HOLDER_ANYONE });
    thread->wait.return_address = runtime_return_address(trace, caller);
    thread->wait.transport = transport_find(inspection, call);

    bool is_io_collective =
        text_matches(call, "MPI_File_*") && stack_find_function(stack, COLLECTIVES);
    if (!rank_sees_all(inspection) ||
        (text_matches(call, MPI_CALLS_TO_OUTSIDE) && !is_io_collective))
        thread->wait.reach = REACH_OUTSIDE;
}

static void classify(const struct inspection *inspection)
{
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread->tid != inspection->process->pid && stack_stays_within(thread->stack, INTERNALS))
            thread->role = ROLE_SERVICE;
    }
}

const struct runtime mpi_runtime = {
    .name = "mpi",
    .libraries = MPI_LIBRARIES,
    .spins = true,
    .open = open_mpi,
    .wait = read_wait,
    .classify = classify,
};
