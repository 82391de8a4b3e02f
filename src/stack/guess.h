/* Finding a frame's caller when the unwind tables cannot. */
#pragma once

#include "stack/code.h"

/* Both turn `registers` into the caller's, or return false and leave them alone. */

/* For a site whose rule needs the frame pointer, which is not known. */
bool guess_frame_pointer(struct code *code, const struct site *site, struct registers *registers);

/* For a site that has no rule. */
bool guess_caller(struct code *code, struct registers *registers);
