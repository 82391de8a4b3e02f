#include "stack/link_register.h"

#include <sys/param.h>

#include "stack/candidate.h"

#define FUNCTION_LIMIT (UINT64_C(16) * 1024) /* how much code is searched for a call */
#define FRAME_LIMIT (UINT64_C(8) * 1024)     /* how much stack, for the end of a frame */

/* Whether the frame of `caller` would end in a return address from a call that fits. */
static bool ends_in_call(struct code *code, const struct unwind_rule *rule, bool strict,
                         struct registers caller)
{
    uint64_t callee = 0;

    if (!unwind_rule_apply(rule, code->target->memory, &caller))
        return false;

    enum call_site call = candidate_call(code, caller.value[ARCH_PC], &callee);
    return call != SITE_NONE &&
           (!strict || call != SITE_DIRECT || !rule->function_start ||
            callee == rule->function_start) &&
           candidate_unwinds(code, caller);
}

/*
 * A link register may be saved anywhere in a frame, so its slot does not say where the caller's
 * frame begins. The caller's frame pointer does, if `fp` is that; otherwise each place is tried.
 */
static bool find_stack_pointer(struct code *code, uint64_t lowest, uint64_t fp,
                               struct registers *caller)
{
    const struct site *site = code_site(code, caller->value[ARCH_PC], true);
    int64_t offset;

    registers_set(caller, ARCH_SP, lowest);
    if (!unwind_rule_saved_at(&site->rule, ARCH_PC, &offset))
        return !unwind_rule_is_leaf(&site->rule) && candidate_unwinds(code, *caller);

    if (unwind_rule_saved_at(&site->rule, ARCH_FP, &offset) &&
        fp - (uint64_t)offset - lowest < SCAN_LIMIT) {
        registers_set(caller, ARCH_SP, fp - (uint64_t)offset);
        if (ends_in_call(code, &site->rule, false, *caller))
            return true;
    }
    for (uint64_t sp = lowest; sp < lowest + FRAME_LIMIT; sp += ARCH_ALIGNMENT) {
        registers_set(caller, ARCH_SP, sp);
        if (ends_in_call(code, &site->rule, true, *caller))
            return true;
    }
    return false;
}

/*
 * Functions are packed without gaps, so a pointer to one may follow a call that never returns. It
 * counts as a return address only as part of a chain of frame pointers.
 */
static bool is_function_pointer(struct code *code, uint64_t slot)
{
    uint64_t address = candidate_at(code, slot), callee;
    uint64_t fp = memory_u64(code->target->memory, slot - WORD);

    if (fp - slot < SCAN_LIMIT && fp % ARCH_ALIGNMENT == 0 &&
        candidate_call(code, candidate_at(code, fp + WORD), &callee) != SITE_NONE)
        return false;
    return code_frame(code, code_site(code, address, true)).function !=
           code_frame(code, code_site(code, address, false)).function;
}

bool link_register_from_slot(struct code *code, uint64_t slot, struct registers *caller)
{
    registers_set(caller, ARCH_PC, candidate_at(code, slot));
    return !is_function_pointer(code, slot) &&
           find_stack_pointer(code, roundup(slot + WORD, ARCH_ALIGNMENT),
                              memory_u64(code->target->memory, slot - WORD), caller);
}

/* Whether a call that enters `callee` could be how the thread came to `site`, in a leaf. */
static bool enters_leaf(struct code *code, uint64_t callee, const struct site *site)
{
    if (site->rule.function_start)
        return callee == site->rule.function_start;
    if (site->pc - callee >= FUNCTION_LIMIT)
        return false;

    /* libdw does not say where a function starts. Its neighbours are seldom all leaves. */
    for (uint64_t at = callee; at < site->pc; at += ARCH_INSTRUCTION) {
        if (!unwind_rule_is_leaf(&code_site(code, at, false)->rule))
            return false;
    }
    return true;
}

/* Searches `function` for a call of the leaf, from a frame whose return address is in `slot`. */
static bool find_call_of_leaf(struct code *code, uint64_t function, const struct site *leaf,
                              uint64_t slot, struct registers *caller)
{
    for (uint64_t pc = function + ARCH_INSTRUCTION; pc < function + FUNCTION_LIMIT;
         pc += ARCH_INSTRUCTION) {
        uint64_t callee;
        int64_t offset;

        if (arch_call_site(code->target->memory, pc, &callee) != SITE_DIRECT ||
            !enters_leaf(code, callee, leaf))
            continue;

        const struct unwind_rule *rule = &code_site(code, pc, true)->rule;
        if (rule->function_start && rule->function_start != function)
            return false;
        registers_set(caller, ARCH_PC, pc);
        if (unwind_rule_saved_at(rule, ARCH_PC, &offset) &&
            caller->value[ARCH_SP] + (uint64_t)offset == slot && candidate_unwinds(code, *caller))
            return true;
    }
    return false;
}

/*
 * The first return address on the stack is that of the leaf's caller. The call before it names that
 * caller, whose code shows where it calls the leaf. Failing that, its frame is left out.
 */
bool link_register_guess(struct code *code, const struct site *site, struct registers *registers)
{
    struct registers above = *registers;

    /* Any return address will do to learn the rest. */
    registers_set(&above, ARCH_RETURN, 0);
    if (!unwind_rule_apply(&site->rule, code->target->memory, &above))
        return false;

    uint64_t sp = above.value[ARCH_SP], end = candidate_scan_end(code, sp);
    for (uint64_t slot = sp; slot + WORD <= end; slot += WORD) {
        struct registers caller = above, next = { 0 };
        uint64_t callee;
        enum call_site call = candidate_call(code, candidate_at(code, slot), &callee);

        if (call == SITE_DIRECT && find_call_of_leaf(code, callee, site, slot, &caller)) {
            *registers = caller;
            return true;
        }
        if (call != SITE_NONE && link_register_from_slot(code, slot, &next)) {
            *registers = next;
            return true;
        }
    }
    return false;
}

/* Whether the link register of code that has no table is still from the call that led there. */
static bool is_link_fresh(struct code *code, const struct site *site, uint64_t sp, uint64_t link)
{
    uint64_t callee;
    enum call_site call = candidate_call(code, link, &callee);

    /* Had it made a call of its own, the link would lead back into it. */
    if (call == SITE_NONE || !site->is_code || code_site(code, link, true)->rule.kind != RULE_NONE)
        return call != SITE_NONE;
    if (call != SITE_DIRECT || site->pc - callee >= FUNCTION_LIMIT ||
        link - callee <= site->pc - callee)
        return false;

    /* If it has saved the link, the search of the stack would find this caller again. */
    for (uint64_t slot = sp; slot < sp + 2 * ARCH_ALIGNMENT; slot += WORD) {
        if (candidate_at(code, slot) == link)
            return false;
    }
    return true;
}

bool link_register_follow(struct code *code, const struct site *site, struct registers *registers)
{
    struct registers caller = *registers;
    uint64_t link = arch_strip_address(caller.value[ARCH_RETURN]);
    uint64_t sp = caller.value[ARCH_SP], fp = caller.value[ARCH_FP];

    if (!registers_have(&caller, ARCH_RETURN) || !is_link_fresh(code, site, sp, link))
        return false;

    /* It may have made a frame without making a call. */
    if (candidate_at(code, fp + WORD) == link)
        fp = memory_u64(code->target->memory, fp);
    caller.known &= ARCH_CALLEE_SAVED;
    registers_set(&caller, ARCH_FP, fp);
    registers_set(&caller, ARCH_PC, link);
    if (!find_stack_pointer(code, sp, fp, &caller))
        return false;
    *registers = caller;
    return true;
}
