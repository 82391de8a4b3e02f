/* A thread's Python calls, put into its native stack. */
#pragma once

#include "runtime/cpython/pylayout.h"
#include "stack/unwind.h"

/* The native functions that run Python code. */
#define PYTHON_EVALUATORS "*PyEval_EvalFrame*"

/*
 * The thread's stack, which must have a frame for each step of `trace`, with each call just inside
 * the native frame that evaluates it. `state` is from pythreads_state(). The result belongs to the
 * catalog.
 */
const struct stack *python_merge(const struct pylayout *layout, const struct thread *thread,
                                 uint64_t state, const struct trace *trace);

/* Reads what python_merge() would of that state, and says whether it has any calls. */
bool python_touch(const struct pylayout *layout, uint64_t state);
