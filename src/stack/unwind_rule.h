/* What the unwind tables say at one address: how to compute the caller's registers. */
#pragma once

#include "sample/arch.h"
#include "stack/library.h"

#define RULE_CFA ARCH_REGISTERS /* as a base: the caller's stack pointer */

/* base + offset, or what is stored there. */
struct recipe {
    bool defined;
    bool stored;
    uint8_t base;
    int32_t offset;
};

enum unwind_rule_kind {
    RULE_NONE, /* no table covers the address */
    RULE_STEP,
    RULE_OUTERMOST,
};

struct unwind_rule {
    enum unwind_rule_kind kind;
    uint64_t function_start;               /* 0 if not known */
    struct recipe recipes[ARCH_REGISTERS]; /* the stack pointer's gives the CFA */
};

struct unwind_rule_reader;

struct unwind_rule_reader *unwind_rule_reader_new(struct images *images, struct library *library);
void unwind_rule_reader_free(struct unwind_rule_reader *reader);

/* This is slow, so the caller should cache the result. */
struct unwind_rule unwind_rule_read(struct unwind_rule_reader *reader, uint64_t address);

/*
 * Turns `registers` into the caller's. False, leaving them as they were, if that needs a register
 * that is not known or memory that cannot be read.
 */
bool unwind_rule_apply(const struct unwind_rule *rule, struct memory *memory,
                       struct registers *registers);

/* Whether the return address is in a link register, and nowhere on the stack. */
bool unwind_rule_is_leaf(const struct unwind_rule *rule);

/* Whether the register is saved at a fixed `offset` from the frame's own stack pointer. */
bool unwind_rule_saved_at(const struct unwind_rule *rule, unsigned number, int64_t *offset);
