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

enum rule_kind {
    RULE_NONE, /* no table covers the address */
    RULE_STEP,
    RULE_OUTERMOST,
};

struct rule {
    enum rule_kind kind;
    uint64_t function_start;               /* 0 if not known */
    struct recipe recipes[ARCH_REGISTERS]; /* the stack pointer's gives the CFA */
};

struct rule_reader;

struct rule_reader *rule_reader_new(struct images *images, struct library *library);
void rule_reader_free(struct rule_reader *reader);

/* This is slow, so the caller should cache the result. */
struct rule rule_read(struct rule_reader *reader, uint64_t address);

/*
 * Turns `registers` into the caller's. False, leaving them as they were, if that needs a register
 * that is not known or memory that cannot be read.
 */
bool rule_apply(const struct rule *rule, struct memory *memory, struct registers *registers);

/* Whether the return address is in a link register, and nowhere on the stack. */
bool rule_is_leaf(const struct rule *rule);

/* Whether the register is saved at a fixed `offset` from the frame's own stack pointer. */
bool rule_saved_at(const struct rule *rule, unsigned number, int64_t *offset);
