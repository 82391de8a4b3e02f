/* A process that uses a GPU. rules/cuda.rules and nccl.rules have what the libraries' threads do.
 */
#include <string.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/own_code.h"
#include "os/proc.h"
#include "runtime/gpu/calls.h"
#include "runtime/gpu/peers.h"

struct gpu {
    const struct vendor *vendor;
    uint64_t counts; /* marks all that its communicators have launched */
};

/* A launcher only loads the driver. A forked child keeps some mappings, but cannot use them. */
static bool has_context(const struct inspection *inspection, const struct vendor *vendor)
{
    const struct process *process = inspection->process;
    struct proc_stat stat;

    VEC_EACH (thread, &process->threads) {
        if (text_matches(thread->name, vendor->context_thread))
            return true;
    }
    VEC_EACH (mapping, &inspection->target->maps.mappings) {
        if (text_matches(mapping->path, vendor->context_files))
            return proc_read_stat(process->pid, process->pid, &stat) && !stat.is_forked;
    }
    return false;
}

static bool has_stalled_thread(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->sample.in_filesystem)
            return true;
    }
    return false;
}

/* While the work moves on there is no stall, and no need to stop a thread for its registers. */
static void decide_on_spins(const struct inspection *inspection, uint64_t counts)
{
    struct process *process = inspection->process;
    const struct thread *first = process_thread(process, process->pid);
    uint64_t mark = counts;

    /* One that mostly sleeps may be counting heartbeats while another thread is stuck. */
    if (first && first->sample.state == 'R')
        mark = hash_number(mark, runtime_mark_interpreter(inspection, first));
    process->may_spin |= mark == process->devices.work_mark || process->devices.work_mark == 0;
    process->devices.work_mark = mark;
}

static bool open_gpu(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    struct gpu *gpu = inspection->state;
    const struct vendor *vendor = vendor_table;

    while (vendor[1].driver && !maps_find_code(&inspection->target->maps, vendor->driver))
        vendor++;
    *gpu = (struct gpu){ vendor, HASH_START };
    process->devices.is_open = has_context(inspection, vendor);
    if (!process->devices.is_open)
        return has_stalled_thread(process);

    peers_read_communicators(inspection, vendor);
    VEC_EACH (each, &process->communicators)
        gpu->counts = hash_bytes(hash_number(gpu->counts, each->operations), each->launched,
                                 sizeof each->launched);
    decide_on_spins(inspection, gpu->counts);
    return true;
}

static void read_wait(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace)
{
    const struct gpu *gpu = inspection->state;

    calls_read_wait(inspection, gpu->vendor, gpu->counts, thread, trace);
}

static bool is_stuck_in_kernel(const struct thread *thread, const struct vendor *vendor)
{
    const struct frame *inner = stack_find_outside_system(thread->stack);

    return thread->wait.kind == WAIT_FILESYSTEM &&
           (text_matches(thread->wait.object, vendor->device_files) ||
            (thread->sample.call.number == SYS_ioctl && inner &&
             text_matches(frame_module_name(inner), vendor->driver)));
}

/* Its stream goes no further until that returns. */
static bool has_blocked_callback(const struct process *process, const struct vendor *vendor)
{
    VEC_EACH (thread, &process->threads) {
        const struct frame *root = stack_find_root(thread->stack);

        if (root && text_matches(frame_module_name(root), vendor->driver) &&
            !stack_stays_within(thread->stack, vendor->driver) && thread_is_asleep(thread) &&
            !thread->sample.ran)
            return true;
    }
    return false;
}

/* In an interpreter, all calls come from the same native place. */
static void place_call(struct thread *thread)
{
    const struct frame *own = stack_find_program(thread->stack);

    if (own && own->kind == FRAME_MANAGED)
        thread->wait.call_site = hash_number(hash_string(HASH_START, own->file), own->line);
}

static void classify(const struct inspection *inspection)
{
    const struct vendor *vendor = ((const struct gpu *)inspection->state)->vendor;
    struct process *process = inspection->process;
    enum reach reach = process->devices.is_open ? peers_place(inspection, vendor) : REACH_JOB;
    bool is_held_up = has_blocked_callback(process, vendor);

    VEC_EACH (thread, &process->threads) {
        struct wait *wait = &thread->wait;

        if (is_stuck_in_kernel(thread, vendor)) {
            wait->kind = WAIT_DEVICE;
            wait->reach = REACH_OUTSIDE;
            if (text_matches(wait->object, "* on the * mount *"))
                *strchr(wait->object, ' ') = '\0';
        } else if (wait->kind == WAIT_DEVICE || wait->kind == WAIT_COLLECTIVE) {
            /* One that has no known peers is setting up with some that may be anywhere. */
            if (wait->kind == WAIT_COLLECTIVE && process->world_size <= 1)
                wait->reach = REACH_OTHER_NODES;
            else if (wait->reach != REACH_OUTSIDE)
                wait->reach = reach;
            wait->transport = is_held_up ? TRANSPORT_VISIBLE : wait->transport;
            place_call(thread);
        }
    }
}

const struct runtime gpu_runtime = {
    .libraries = VENDOR_LIBRARIES,
    .functions = VENDOR_FUNCTIONS,
    .spins = true,
    .state_size = sizeof(struct gpu),
    .open = open_gpu,
    .wait = read_wait,
    .classify = classify,
};
