/* What holds for every process: exit(), signal handlers and timers. */
#include <fcntl.h>

#include "base/text.h"
#include "os/proc.h"
#include "runtime/runtime.h"

/* A program that catches all of these, as sort(1) and Go do, catches every signal to clean up. */
#define ALL_TIMERS                                                                                 \
    (SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGVTALRM) | SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ))

/* The kernel records no signal number in the frame, but blocks the signal during its handler. */
static bool handles_fault(const struct inspection *inspection, const struct thread *thread,
                          const struct step *trampoline)
{
    char status[8192];
    struct signal_frame frame;

    if (!arch_read_signal_frame(inspection->target->memory, trampoline->registers.value[ARCH_SP],
                                &frame))
        return false;
    proc_read(inspection->target->tasks, status, sizeof status, "%d/status", thread->tid);

    uint64_t blocked = proc_number(status, "SigBlk:", 16) & ~frame.blocked_before;
    if (blocked != 0 && (blocked & (blocked - 1)) == 0)
        return blocked & FATAL_FAULTS;
    if (frame.claimed_signal > 0 && frame.claimed_signal < NSIG)
        return SIGNAL_BIT(frame.claimed_signal) & FATAL_FAULTS;

    /* Without either of those, it is a fault if those are the only signals that it handles. */
    uint64_t caught = proc_number(status, "SigCgt:", 16) & ~(SIGNAL_BIT(32) | SIGNAL_BIT(33));
    return (caught & ~FATAL_FAULTS) == 0;
}

static void read_wait(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace)
{
    const struct frame *handler = stack_find_kind(thread->stack, FRAME_SIGNAL);

    thread->in_crash_handler =
        handler && stack_find_function(thread->stack, "abort|__GI_abort") > handler;
    for (size_t i = 0; i < trace->count; i++) {
        if (trace->steps[i].site->is_signal_return && !trace->steps[i].guessed)
            thread->in_crash_handler |= handles_fault(inspection, thread, &trace->steps[i]);
    }
}

/* A handler that writes to a pipe is how an event loop, asyncio's for one, awaits a signal. */
static void allow_for_signal_pipe(const struct process *process, uint64_t caught)
{
    struct thread *thread = process_thread(process, process->pid);

    if (!thread || !(caught & USER_SIGNALS & ~process->reserved_signals))
        return;
    VEC_EACH (holder, &thread->wait.holders) {
        if (holder->by_channel && holder->id == process->pid)
            wait_widen(&thread->wait, REACH_OUTSIDE);
    }
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    uint64_t caught = proc_number(inspection->target->status, "SigCgt:", 16);
    char timers[8];

    allow_for_signal_pipe(process, caught);
    process->takes_signals = caught & ~INCIDENTAL_SIGNALS;
    process->may_have_alarm =
        ((caught & SIGNAL_BIT(SIGALRM)) && (caught & ALL_TIMERS) != ALL_TIMERS) ||
        proc_read(AT_FDCWD, timers, sizeof timers, "/proc/%d/timers", inspection->target->tid) > 0;

    VEC_EACH (thread, &process->threads) {
        if (thread->tid == process->pid && !thread_is_live(thread))
            runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
        if (stack_find_function(thread->stack, "exit|__GI_exit|quick_exit|__run_exit_handlers"))
            runtime_set_exiting(process, PHASE_EXITING, thread);
    }
}

const struct runtime native_runtime = {
    .name = "native",
    .functions = "_[_sP]*|std::*|void std::*|*pthread_*|sem_*|futex_*|syscall|Perl_*",
    .allows_32_bit = true,
    .wait = read_wait,
    .classify = classify,
};
