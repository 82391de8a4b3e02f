/*
 * A fault is the cause if its handler never finished. The stack of the fatal signal then leads back
 * to the very place of the fault, and what lies beyond is as it was, so no copy is needed.
 */
#include "worker/first_fault.h"

/* Mono leaves the signal handler for a frame that it makes up, just below the fault's. */
#define MADE_UP_FRAME_LIMIT 4096

static bool is_just_below(const struct step *step, const struct fault *fault)
{
    uint64_t gap = fault->registers.value[ARCH_SP] - step->registers.value[ARCH_SP];

    return gap > ARCH_RED_ZONE && gap < MADE_UP_FRAME_LIMIT;
}

static bool returns_to(struct code *code, const struct trace *trace, const struct step *step,
                       const struct fault *fault)
{
    const uint64_t *here = step->registers.value, *there = fault->registers.value;

    if (step[-1].site->is_signal_return)
        return here[ARCH_PC] == there[ARCH_PC] && here[ARCH_SP] == there[ARCH_SP];
    if (!is_just_below(step, fault))
        return false;

    /* If the fault was a wild jump, the trace ends one step short of it. */
    return here[ARCH_PC] == there[ARCH_PC] ||
           (step == &trace->steps[trace->count - 1] && step->site->rule.kind != RULE_OUTERMOST &&
            !code_site(code, there[ARCH_PC], false)->is_code);
}

/* The outermost fault. Guessed frames do not count: finished handlers leave theirs on the stack. */
static const struct fault *find_original(const struct crashed_process *crashed, struct code *code,
                                         struct trace *trace)
{
    const struct fault *original = &crashed->faults.items[crashed->faults.count - 1];

    unwind_trace(code, original->registers, trace);
    for (size_t i = 1; i < trace->count && !trace->steps[i].guessed; i++) {
        VEC_EACH (fault, &crashed->faults) {
            if (returns_to(code, trace, &trace->steps[i], fault))
                original = fault;
        }
    }
    return original;
}

enum stack_gap first_fault_trace(const struct crashed_process *crashed, struct code *code,
                                 struct thread *thread, struct trace *trace)
{
    const struct registers *registers = crashed_registers(crashed, thread->tid);

    if (thread->tid == crashed->culprit && crashed->faults.count) {
        const struct fault *original = find_original(crashed, code, trace);

        thread->sample.fault = (unsigned)(original - crashed->faults.items);
        registers = &original->registers;
    }
    if (!registers || !registers->known)
        return GAP_MOVED;
    arch_recall(code->target->memory, crashed_registers(crashed, thread->tid) ?: registers,
                &thread->sample.call);
    unwind_trace(code, *registers, trace);
    return GAP_NONE;
}
