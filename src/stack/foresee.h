/*
 * The status with which a frame is about to exit. No variable holds it: it is wherever the compiler
 * has put it, in a register or on the stack. So the rest of the function is played through on
 * paper, as if the call that it is in had returned 0. Other calls are skipped, and a branch that
 * cannot be decided is followed both ways.
 */
#pragma once

#include "stack/unwind.h"

enum foresee_goal {
    FORESEE_EXIT,   /* the argument of its call of exit() or _exit() */
    FORESEE_RESULT, /* or else what it returns */
};

/*
 * The low eight bits, if every path gives the same. NO_EXIT_STATUS if they do not, if any has an
 * instruction that is not known, and on any processor but x86-64.
 */
int foresee_status(struct code *code, const struct trace *trace, size_t frame,
                   enum foresee_goal goal);
