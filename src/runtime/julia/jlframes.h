/* The stacks of Julia's threads and tasks, with the calls that its own backtraces have. */
#pragma once

#include "runtime/julia/jlcode.h"

/* `roots` is the innermost frame of the collector's for the task that the trace is of, or 0. */
const struct stack *jlframes_of_trace(struct jlcode *jlcode, const struct trace *trace,
                                      uint64_t roots);

/* A thread looks for a task to run on the stack of its last one. These part the two. */
const struct stack *jlframes_of_thread(struct catalog *catalog, const struct stack *stack);
const struct stack *jlframes_of_task(struct catalog *catalog, const struct stack *stack);
