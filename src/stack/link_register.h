/* Guessing a frame's caller on a processor whose calls leave the return address in a register. */
#pragma once

#include "stack/code.h"

/* These turn `registers` into the caller's, or return false and leave them alone. */

/* For a site whose rule needs the link register, which is not known. */
bool link_register_guess(struct code *code, const struct site *site, struct registers *registers);

/* For a site that has no rule, if the link register still holds its return address. */
bool link_register_follow(struct code *code, const struct site *site, struct registers *registers);

/* Makes `caller` the frame that the address saved in `slot` returns to. False if it fits none. */
bool link_register_from_slot(struct code *code, uint64_t slot, struct registers *caller);
