/* The user's own code: what is not the system's, a runtime's or an installed package's. */
#pragma once

#include "model/stack.h"

/* False if it is not, whatever its function and its file turn out to be. */
bool frame_may_be_own(const struct frame *frame);

/* A frame with neither a function nor a file says nothing, and so is not. */
bool frame_is_own(const struct frame *frame);

/* The innermost own frame at or after index `from`, or NULL. The stack may be NULL. */
const struct frame *stack_find_own(const struct stack *stack, size_t from);

/*
 * The same for a verdict, where an installed program counts too: its lines are not the user's, but
 * its work is the job, and no library's chore.
 */
const struct frame *stack_find_program(const struct stack *stack);

/* The frame by which people know a stack: the user's, else an installed package's; or NULL. */
const struct frame *stack_find_place(const struct stack *stack);

/*
 * Whether it is known to have no frame of the user's, and has one of a library. Some libraries can
 * be told only beside `users`: a stack of the same process that has the user's code, or NULL.
 */
bool stack_is_librarys(const struct stack *stack, const struct stack *users);
