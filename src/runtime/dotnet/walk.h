/* The managed calls on a thread's stack. A position's `pc` is a return address. */
#pragma once

#include "runtime/dotnet/code_map.h"

/*
 * Finds the innermost place at or above `sp` where managed code called out, from the records that
 * a Thread keeps of such calls. False if there is none.
 */
bool clr_find_exit(const struct clr *clr, uint64_t thread, uint64_t sp, struct position *at);

/* Moves to the caller, and tells which function it left. False if that is no managed method. */
bool clr_step(const struct clr *clr, struct position *at, struct clr_function *left);

/* The thread's stack with its managed frames named. The result belongs to the catalog. */
const struct stack *clr_name_stack(const struct clr *clr, const struct inspection *inspection,
                                   uint64_t thread, const struct stack *native,
                                   const struct trace *trace);

/* The same for a thread that has run on: only what `trace` found gets a name. */
const struct stack *clr_name_steps(const struct clr *clr, const struct inspection *inspection,
                                   const struct stack *native, const struct trace *trace);
