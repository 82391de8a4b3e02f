#include "sample/crashed.h"

#include <string.h>

#include "sample/target.h"
#include "sample/tracee.h"

bool crashed_signal_is_fault(int signal)
{
    return signal > 0 && signal < NSIG && (SIGNAL_BIT(signal) & FATAL_FAULTS);
}

static struct registers read_registers(pid_t tid)
{
    struct user_state user;

    return tracee_read_registers(tid, &user) ? arch_from_ptrace(&user) : (struct registers){ 0 };
}

static bool same_place(const struct registers *a, const struct registers *b)
{
    return a->value[ARCH_PC] == b->value[ARCH_PC] && a->value[ARCH_SP] == b->value[ARCH_SP];
}

static void drop(fault_vec *faults, struct fault *fault)
{
    faults->count--;
    memmove(fault, fault + 1, (size_t)(faults->items + faults->count - fault) * sizeof *fault);
}

void crashed_note_fault(fault_vec *faults, pid_t tid)
{
    struct fault fault = { .registers = read_registers(tid), .time = duration_now() };

    if (!tracee_read_signal(tid, &fault.info))
        return;
    VEC_EACH (earlier, faults) {
        if (!same_place(&earlier->registers, &fault.registers))
            continue;
        /* What a handler raises while it is blocked comes when the handler has returned. */
        if (fault.info.si_code <= SI_USER && fault.info.si_signo == earlier->info.si_signo &&
            earlier == &faults->items[faults->count - 1])
            fault.info = earlier->info;
        drop(faults, earlier);
        break;
    }
    if (faults->count == FAULTS_KEPT)
        drop(faults, faults->items);
    VEC_PUSH(faults, fault);
}

void crashed_add_thread(struct crashed_process *crashed, pid_t tid)
{
    VEC_PUSH(&crashed->threads, (struct exiting_thread){ tid, read_registers(tid) });
}

/* Other threads may have been handling faults of their own, but those have moved on since. */
static duration fatal_fault_time(const struct crashed_process *crashed, pid_t tid,
                                 const fault_vec *faults)
{
    const struct fault *last = faults->count ? &faults->items[faults->count - 1] : NULL;
    const struct registers *end = crashed_registers(crashed, tid);

    if (!last || last->info.si_signo != crashed->signal ||
        (end && !same_place(end, &last->registers)))
        return 0;
    return last->time;
}

void crashed_weigh_thread(struct crashed_process *crashed, pid_t tid, const fault_vec *faults)
{
    if (fatal_fault_time(crashed, tid, faults) <=
        fatal_fault_time(crashed, crashed->culprit, &crashed->faults))
        return;
    crashed->culprit = tid;
    crashed->faults.count = 0;
    VEC_EACH (fault, faults)
        VEC_PUSH(&crashed->faults, *fault);
}

const struct registers *crashed_registers(const struct crashed_process *crashed, pid_t tid)
{
    VEC_EACH (thread, &crashed->threads) {
        if (thread->tid == tid)
            return &thread->registers;
    }
    return NULL;
}

void crashed_clear(struct crashed_process *crashed)
{
    VEC_FREE(&crashed->faults);
    VEC_FREE(&crashed->threads);
}
