/*
 * A stack is littered with the return addresses of calls that have long returned. A candidate is
 * believed only if a fitting call instruction precedes it and the frames above it hold together.
 */
#include "stack/guess.h"

#include <sys/param.h>

#define WORD sizeof(uint64_t)
#define SCAN_LIMIT (UINT64_C(128) * 1024)
#define PROOF_STEPS 64

static uint64_t scan_end(const struct code *code, uint64_t sp)
{
    const struct mapping *stack = maps_at(&code->target->maps, sp);
    return stack ? MIN(stack->end, sp + SCAN_LIMIT) : sp;
}

static enum call_site call_before(struct code *code, uint64_t address, uint64_t *callee)
{
    const struct mapping *mapping = maps_at(&code->target->maps, address);

    if (!mapping || !mapping->executable)
        return SITE_NONE;
    if (arch_is_signal_return(code->target->memory, address))
        return SITE_INDIRECT;
    return arch_call_site(code->target->memory, address, callee);
}

/* Whether the tables lead on from here, by real return addresses, for as long as they can. */
static bool holds_together(struct code *code, struct registers registers)
{
    for (int i = 0; i < PROOF_STEPS; i++) {
        const struct site *site = code_site(code, registers.value[ARCH_PC], true);
        uint64_t sp = registers.value[ARCH_SP], callee;

        if (site->rule.kind != RULE_STEP)
            return true;
        if (!rule_apply(&site->rule, code->target->memory, &registers))
            return site->rule.recipes[ARCH_SP].base != ARCH_SP &&
                   !registers_have(&registers, ARCH_FP);
        if (registers.value[ARCH_SP] <= sp ||
            call_before(code, registers.value[ARCH_PC], &callee) == SITE_NONE)
            return false;
    }
    return true;
}

/* Tries each place where the frame could begin. A tail call hides the callee, so be `strict` first.
 */
static bool search_frame(struct code *code, const struct site *site, bool strict,
                         struct registers *registers)
{
    uint64_t sp = registers->value[ARCH_SP], end = scan_end(code, sp);

    for (uint64_t slot = roundup(sp, 2 * WORD); slot + 2 * WORD <= end; slot += 2 * WORD) {
        struct registers caller = *registers;
        uint64_t callee;
        enum call_site call =
            call_before(code, memory_u64(code->target->memory, slot + WORD), &callee);

        if (call == SITE_NONE || (call == SITE_DIRECT && strict && site->rule.function_start &&
                                  callee != site->rule.function_start))
            continue;
        registers_set(&caller, ARCH_FP, slot);
        if (rule_apply(&site->rule, code->target->memory, &caller) && caller.value[ARCH_SP] > sp &&
            holds_together(code, caller)) {
            *registers = caller;
            return true;
        }
    }
    return false;
}

bool guess_frame_pointer(struct code *code, const struct site *site, struct registers *registers)
{
    return search_frame(code, site, true, registers) || search_frame(code, site, false, registers);
}

/* Whether the word in `slot` can be where code that has no table will return to. */
static bool try_return_slot(struct code *code, uint64_t slot, struct registers *caller)
{
    uint64_t address = memory_u64(code->target->memory, slot), callee;
    enum call_site call = call_before(code, address, &callee);

    if (call == SITE_NONE ||
        (call == SITE_DIRECT && code_site(code, callee, false)->rule.kind != RULE_NONE))
        return false;
    registers_set(caller, ARCH_PC, address);
    registers_set(caller, ARCH_SP, slot + WORD);
    return holds_together(code, *caller);
}

bool guess_caller(struct code *code, struct registers *registers)
{
    uint64_t sp = registers->value[ARCH_SP], fp = registers->value[ARCH_FP];
    uint64_t end = scan_end(code, sp);
    struct registers caller = { 0 };
    bool found = false;

    /* A call through a bad pointer has done nothing yet but push its return address. */
    if (!code_site(code, registers->value[ARCH_PC], false)->is_code) {
        caller = *registers;
        found = try_return_slot(code, sp, &caller);
    }
    if (!found && registers_have(registers, ARCH_FP) && fp >= sp && fp < end && fp % WORD == 0) {
        registers_set(&caller, ARCH_FP, memory_u64(code->target->memory, fp));
        found = try_return_slot(code, fp + WORD, &caller);
    }
    for (uint64_t slot = roundup(sp, WORD); !found && slot + WORD <= end; slot += WORD) {
        caller = (struct registers){ 0 };
        found = try_return_slot(code, slot, &caller);
    }
    if (found)
        *registers = caller;
    return found;
}
