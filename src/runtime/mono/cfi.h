/* Mono describes the frames of the code that it compiles in a subset of DWARF's call frame
 * language. */
#pragma once

#include "stack/unwind_rule.h"

/* The rule at `offset` in a method, by the program at that address. RULE_NONE if it is faulty. */
struct unwind_rule mono_cfi_run(struct memory *memory, uint64_t program, uint32_t size,
                                uint64_t offset);

/* Whether a program begins as every method's does. */
bool mono_cfi_is_plausible(struct memory *memory, uint64_t program, uint32_t size);
