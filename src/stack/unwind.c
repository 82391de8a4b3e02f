#include "stack/unwind.h"

#include "stack/guess.h"
#include "stack/link_register.h"

enum advance {
    ADVANCE_STUCK,
    ADVANCE_BY_TABLE,
    ADVANCE_BY_GUESS,
    ADVANCE_BY_SIGNAL,
};

static bool lacks_base(const struct site *site, const struct registers *registers)
{
    const struct recipe *cfa = &site->rule.recipes[ARCH_SP];
    return cfa->defined && !registers_have(registers, cfa->base);
}

static bool lacks_link(const struct site *site, const struct registers *registers)
{
    return unwind_rule_is_leaf(&site->rule) && !registers_have(registers, ARCH_RETURN);
}

static void ask_for_frame_pointer(const struct compiler *compiler, struct registers *registers)
{
    uint64_t fp;

    if (compiler->find_frame_pointer &&
        compiler->find_frame_pointer(compiler->context, registers->value[ARCH_SP], &fp))
        registers_set(registers, ARCH_FP, fp);
}

static enum advance advance(struct code *code, const struct site *site, struct registers *registers)
{
    struct memory *memory = code->target->memory;
    uint64_t sp = registers->value[ARCH_SP];
    struct signal_frame signal;

    if (site->is_signal_return) {
        if (!arch_read_signal_frame(memory, sp, &signal))
            return ADVANCE_STUCK;
        *registers = signal.interrupted;
        return ADVANCE_BY_SIGNAL;
    }
    if (site->rule.kind == RULE_NONE)
        return guess_caller(code, registers) ? ADVANCE_BY_GUESS : ADVANCE_STUCK;
    if (lacks_base(site, registers))
        return guess_frame_pointer(code, site, registers) ? ADVANCE_BY_GUESS : ADVANCE_STUCK;
    if (lacks_link(site, registers))
        return link_register_guess(code, site, registers) ? ADVANCE_BY_GUESS : ADVANCE_STUCK;

    if (!unwind_rule_apply(&site->rule, memory, registers))
        return guess_caller(code, registers) ? ADVANCE_BY_GUESS : ADVANCE_STUCK;

    /* vfork keeps its return address in a register, and so has no frame at all. */
    return registers->value[ARCH_SP] >= sp + site->is_return ? ADVANCE_BY_TABLE : ADVANCE_STUCK;
}

void unwind_trace(struct code *code, struct registers registers, struct trace *trace)
{
    bool guessed = false, is_return = false;

    trace->count = 0;
    trace->complete = trace->truncated = trace->lacked_registers = false;
    for (;;) {
        struct site *site = code_site(code, registers.value[ARCH_PC], is_return);

        /* A wild jump leaves pc anywhere, but a return address outside code means a corrupt stack.
         */
        if (is_return && !site->is_code) {
            trace->complete = site->pc == 0;
            return;
        }
        trace->truncated = trace->count == STACK_MAX_FRAMES;
        if (trace->truncated)
            return;
        if (lacks_base(site, &registers))
            ask_for_frame_pointer(&code->compiler, &registers);
        trace->steps[trace->count++] = (struct step){ site, guessed, registers };
        trace->complete = site->rule.kind == RULE_OUTERMOST;
        if (trace->complete)
            return;

        trace->lacked_registers |=
            !guessed && (lacks_base(site, &registers) || lacks_link(site, &registers));
        enum advance how = advance(code, site, &registers);
        if (how == ADVANCE_STUCK)
            return;
        guessed |= how == ADVANCE_BY_GUESS;
        is_return = how != ADVANCE_BY_SIGNAL;
    }
}

void unwind_trace_from(struct code *code, struct position start, struct trace *trace)
{
    struct registers registers = { 0 };

    registers_set(&registers, ARCH_PC, start.pc);
    registers_set(&registers, ARCH_SP, start.sp);
    registers_set(&registers, ARCH_FP, start.fp);
    unwind_trace(code, registers, trace);
}

const struct stack *unwind_name(struct code *code, const struct trace *trace)
{
    struct frame frames[STACK_MAX_FRAMES];

    for (size_t i = 0; i < trace->count; i++) {
        frames[i] = code_frame(code, trace->steps[i].site);
        frames[i].guessed = trace->steps[i].guessed;
    }
    return catalog_stack(
        code->images.catalog,
        &(struct stack){ frames, trace->count, trace->complete, trace->truncated });
}
