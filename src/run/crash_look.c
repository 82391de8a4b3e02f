#include "run/crash_look.h"

#include <string.h>
#include <sys/param.h>

#include "sample/exit_stop.h"
#include "sample/sample.h"
#include "watch/look.h"

/* Whatever could not be read, the finding needs a thread to point to. */
static struct thread *find_culprit(struct snapshot *snapshot, const struct crashed_process *crashed)
{
    if (!snapshot->processes.count) {
        struct process lost = {
            .pid = crashed->pid, .ppid = crashed->was.ppid, .rank = NO_RANK, .exit = OWN_EXIT_UNREAD
        };

        memcpy(lost.name, crashed->was.name, sizeof lost.name);
        VEC_PUSH(&snapshot->processes, lost);
    }

    struct process *process = snapshot->processes.items;
    if (!process_thread(process, crashed->culprit)) {
        struct thread lost = { .tid = crashed->culprit, .gap = GAP_MOVED };

        memcpy(lost.name, process->name, sizeof lost.name);
        VEC_PUSH(&process->threads, lost);
        snapshot_sort(snapshot);
    }
    return process_thread(process, crashed->culprit);
}

static struct first_fault find_first_fault(const struct crashed_process *crashed,
                                           const struct thread *culprit)
{
    if (crashed->faults.count == 0)
        return (struct first_fault){ 0 };

    size_t last = crashed->faults.count - 1;
    size_t first = culprit->stack ? MIN(culprit->sample.fault, last) : last;
    const struct fault *fault = &crashed->faults.items[first];
    return (struct first_fault){
        .signal = fault->info.si_signo,
        .code = fault->info.si_code,
        .address = (uintptr_t)fault->info.si_addr,
        .sender = fault->info.si_pid,
        .has_position = fault->registers.known,
        .sp = fault->registers.value[ARCH_SP],
        .pc = fault->registers.value[ARCH_PC],
        .was_handled = first < last,
    };
}

/* A single look cannot tell more than whether the thread was in a call. */
static enum thread_state state_at_crash(const struct thread *thread)
{
    if (thread->sample.state == 'Z')
        return THREAD_ZOMBIE;
    if (thread->wait.kind == WAIT_NONE)
        return THREAD_ACTIVE;
    return thread->wait.deadline ? THREAD_TIMED : THREAD_PARKED;
}

struct event crash_look(struct watched *watched, const struct crashed_process *crashed)
{
    struct snapshot *snapshot = &watched->report.snapshot;

    look_begin(watched);
    string_vec_clear(&snapshot->warnings);
    sample_job(snapshot, &watched->job, READ_ALL);
    THREAD_EACH (process, thread, snapshot) {
        /* What counts is the call that the thread was in, not that the tracer holds it. */
        if (thread->sample.state == 't')
            thread->sample.state = 'S';

        /* After a jump to address 0, a thread looks like one that has gone. */
        if (thread->sample.call.status == CALL_GONE && crashed_registers(crashed, thread->tid))
            thread->sample.call.status = CALL_FAULTED;
    }
    watched->dispatch.crashed = crashed;
    dispatch_pass(&watched->dispatch, DEPTH_STACKS, duration_now() + EXIT_STOP_LIMIT);
    watched->dispatch.crashed = NULL;

    struct thread *culprit = find_culprit(snapshot, crashed);
    wait_clear(&culprit->wait);
    THREAD_EACH (process, thread, snapshot)
        thread->state = state_at_crash(thread);
    return (struct event){ .kind = EVENT_CRASH,
                           .pid = crashed->pid,
                           .tid = crashed->culprit,
                           .signal = crashed->signal,
                           .fault = find_first_fault(crashed, culprit) };
}
