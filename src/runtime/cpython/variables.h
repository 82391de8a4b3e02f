/* What rules go by in Python: each thread's innermost calls, and variables. */
#pragma once

#include "runtime/runtime.h"

const struct stack *variables_list_calls(const struct inspection *inspection,
                                         const struct thread *thread);

/* For a rule's `input`: FUNCTION(NAME).STEP.STEP, however deep that call is. See assignment_reader.
 */
char *variables_show(const struct inspection *inspection, const struct thread *thread,
                     const char *name);

/*
 * The name is "python" for its version, uses:NAME for whether the user's code may name that, or
 * ROOT:STEP.STEP. A root is a function's first argument or a module, and each step an attribute or
 * a key. A last step of __len__ gives the length.
 */
char *variables_read(const struct inspection *inspection, const struct thread *thread,
                     const char *name);
