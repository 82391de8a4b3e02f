/* The library call under the user's line, named as the user would know it. */
#pragma once

#include "model/stack.h"
#include "model/wait.h"

/*
 * "Queue.get", "subprocess.run" or "pthread_join". `own` is a frame of the stack, and `wait` is
 * what its thread or task is blocked in, or NULL. The caller owns the result, which is NULL if the
 * frame calls no library, or none that can be named.
 */
char *call_name(const struct stack *stack, const struct frame *own, const struct wait *wait);
