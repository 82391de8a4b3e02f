#include "runtime/mono/cfi.h"

#include <dwarf.h>

#include "runtime/assembly/cursor.h"
#include "sample/memory.h"

#define MAX_PROGRAM 1024
#define MAX_FRAME (1 << 28)
#define OPERAND_MASK 0x3f
#define CFA_MONO_EPILOGUE 0x1c /* what follows applies only from the epilogue on */

static bool set_base(struct unwind_rule *rule, uint32_t number)
{
    rule->recipes[ARCH_SP].defined = true;
    rule->recipes[ARCH_SP].base = (uint8_t)number;
    return number < ARCH_REGISTERS;
}

static bool set_offset(struct unwind_rule *rule, uint32_t offset)
{
    rule->recipes[ARCH_SP].offset = (int32_t)offset;
    return offset < MAX_FRAME;
}

static bool set_saved(struct unwind_rule *rule, uint32_t number, uint32_t words)
{
    if (number >= ARCH_REGISTERS || words >= MAX_FRAME)
        return false;
    if (number != ARCH_SP)
        rule->recipes[number] =
            (struct recipe){ true, true, RULE_CFA, -(int32_t)(words * sizeof(uint64_t)) };
    return true;
}

static bool set_unchanged(struct unwind_rule *rule, uint32_t number)
{
    if (number >= ARCH_REGISTERS || number == ARCH_SP)
        return false;
    rule->recipes[number] = (struct recipe){ .defined = true, .base = (uint8_t)number };
    return true;
}

/* False for an instruction that is not understood. */
static bool step(struct cursor *program, struct unwind_rule *rule, uint64_t *location)
{
    unsigned code = (unsigned)cursor_fixed(program, 1), operand = code & OPERAND_MASK;

    switch (code > OPERAND_MASK ? code - operand : code) {
    case DW_CFA_nop:
    case DW_CFA_remember_state:
        return true;
    case DW_CFA_advance_loc:
        *location += operand;
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        *location += cursor_fixed(program, 1U << (code - DW_CFA_advance_loc1));
        return true;
    case CFA_MONO_EPILOGUE:
        *location = UINT64_MAX;
        return true;
    case DW_CFA_def_cfa:
        return set_base(rule, cursor_leb128(program)) && set_offset(rule, cursor_leb128(program));
    case DW_CFA_def_cfa_register:
        return set_base(rule, cursor_leb128(program));
    case DW_CFA_def_cfa_offset:
        return set_offset(rule, cursor_leb128(program));
    case DW_CFA_offset:
        return set_saved(rule, operand, cursor_leb128(program));
    case DW_CFA_same_value:
        return set_unchanged(rule, cursor_leb128(program));
    default:
        return false;
    }
}

struct unwind_rule mono_cfi_run(struct memory *memory, uint64_t program, uint32_t size,
                                uint64_t offset)
{
    uint8_t bytes[MAX_PROGRAM];
    struct cursor cursor = { bytes, size, false };
    struct unwind_rule rule = { .kind = RULE_STEP };
    bool is_sound = size <= sizeof bytes && memory_read(memory, program, bytes, size);

    for (uint32_t number = 0; number < ARCH_REGISTERS; number++) {
        if (ARCH_CALLEE_SAVED >> number & 1)
            set_unchanged(&rule, number);
    }
    for (uint64_t location = 0; is_sound && cursor.left > 0 && location <= offset;)
        is_sound = step(&cursor, &rule, &location) && !cursor.broken;
    return is_sound && rule.recipes[ARCH_SP].defined && rule.recipes[ARCH_PC].defined
               ? rule
               : (struct unwind_rule){ .kind = RULE_NONE };
}

bool mono_cfi_is_plausible(struct memory *memory, uint64_t program, uint32_t size)
{
    struct unwind_rule entry = mono_cfi_run(memory, program, size, 0);

    return entry.kind == RULE_STEP && entry.recipes[ARCH_SP].base == ARCH_SP &&
           entry.recipes[ARCH_SP].offset == sizeof(uint64_t);
}
