#include "stack/guess.h"

#include <sys/param.h>

#include "stack/candidate.h"
#include "stack/link_register.h"

/* Tries each place where the frame could begin. `strict` rules out a tail call. */
static bool search_frame(struct code *code, const struct site *site, bool strict,
                         struct registers *registers)
{
    uint64_t sp = registers->value[ARCH_SP], end = candidate_scan_end(code, sp);

    for (uint64_t slot = roundup(sp, 2 * WORD); slot + 2 * WORD <= end; slot += 2 * WORD) {
        struct registers caller = *registers;
        uint64_t callee;
        enum call_site call = candidate_call(code, candidate_at(code, slot + WORD), &callee);

        if (call == SITE_NONE || (call == SITE_DIRECT && strict && site->rule.function_start &&
                                  callee != site->rule.function_start))
            continue;
        registers_set(&caller, ARCH_FP, slot);
        if (unwind_rule_apply(&site->rule, code->target->memory, &caller) &&
            caller.value[ARCH_SP] > sp && candidate_unwinds(code, caller)) {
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
    uint64_t callee;
    enum call_site call = candidate_call(code, candidate_at(code, slot), &callee);

    if (call == SITE_NONE ||
        (call == SITE_DIRECT && code_site(code, callee, false)->rule.kind != RULE_NONE))
        return false;
    if (ARCH_HAS_LINK_REGISTER)
        return link_register_from_slot(code, slot, caller);
    registers_set(caller, ARCH_PC, candidate_at(code, slot));
    registers_set(caller, ARCH_SP, slot + WORD);
    return candidate_unwinds(code, *caller);
}

/* To discard code that it has compiled, V8 makes its frames return to where no call precedes. */
static bool try_redirected_frame(struct code *code, uint64_t fp, struct registers *caller)
{
    uint64_t pc = candidate_at(code, fp + WORD), outer = caller->value[ARCH_FP];

    if (ARCH_HAS_LINK_REGISTER || outer <= fp || outer >= candidate_scan_end(code, fp))
        return false;

    const struct site *site = code_site(code, pc, true);
    if (!site->is_code || site->rule.kind != RULE_NONE)
        return false;
    registers_set(caller, ARCH_PC, pc);
    registers_set(caller, ARCH_SP, fp + 2 * WORD);
    return true;
}

bool guess_caller(struct code *code, struct registers *registers)
{
    uint64_t sp = registers->value[ARCH_SP], fp = registers->value[ARCH_FP];
    uint64_t end = candidate_scan_end(code, sp);
    const struct site *site = code_site(code, registers->value[ARCH_PC], false);
    struct registers caller = { 0 };
    bool found = false;

    if (ARCH_HAS_LINK_REGISTER && link_register_follow(code, site, registers))
        return true;

    /* A call through a bad pointer has done nothing yet but push its return address. */
    if (!ARCH_HAS_LINK_REGISTER && !site->is_code) {
        caller = *registers;
        found = try_return_slot(code, sp, &caller);
    }
    if (!found && registers_have(registers, ARCH_FP) && fp >= sp && fp < end && fp % WORD == 0) {
        registers_set(&caller, ARCH_FP, memory_u64(code->target->memory, fp));
        found =
            try_return_slot(code, fp + WORD, &caller) || try_redirected_frame(code, fp, &caller);
    }
    for (uint64_t slot = roundup(sp, WORD); !found && slot + WORD <= end; slot += WORD) {
        caller = (struct registers){ 0 };
        found = try_return_slot(code, slot, &caller);
    }
    if (found)
        *registers = caller;
    return found;
}
