#include "stack/candidate.h"

#include <sys/param.h>

#define PROOF_STEPS 64

uint64_t candidate_scan_end(const struct code *code, uint64_t sp)
{
    const struct mapping *stack = maps_at(&code->target->maps, sp);
    return stack ? MIN(stack->end, sp + SCAN_LIMIT) : sp;
}

uint64_t candidate_at(const struct code *code, uint64_t slot)
{
    return arch_strip_address(memory_u64(code->target->memory, slot));
}

enum call_site candidate_call(struct code *code, uint64_t address, uint64_t *callee)
{
    const struct mapping *mapping = maps_at(&code->target->maps, address);

    if (!mapping || !mapping->executable)
        return SITE_NONE;
    if (arch_is_signal_return(code->target->memory, address))
        return SITE_INDIRECT;
    return arch_call_site(code->target->memory, address, callee);
}

bool candidate_unwinds(struct code *code, struct registers registers)
{
    for (int i = 0; i < PROOF_STEPS; i++) {
        const struct site *site = code_site(code, registers.value[ARCH_PC], true);
        uint64_t sp = registers.value[ARCH_SP], callee;

        if (site->rule.kind != RULE_STEP)
            return true;
        if (!unwind_rule_apply(&site->rule, code->target->memory, &registers))
            return site->rule.recipes[ARCH_SP].base != ARCH_SP &&
                   !registers_have(&registers, ARCH_FP);
        if (registers.value[ARCH_SP] <= sp ||
            candidate_call(code, registers.value[ARCH_PC], &callee) == SITE_NONE)
            return false;
    }
    return true;
}
