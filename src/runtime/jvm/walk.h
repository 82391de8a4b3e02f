/* The Java calls on a thread's stack. */
#pragma once

#include "runtime/jvm/method.h"

struct java_call {
    struct method *method; /* NULL: native code called the one before, and has `native` */
    uint32_t index;        /* of its bytecode */
    bool inlined;
    struct position native;
    uint64_t locals; /* if it is interpreted, the address of its first variable; or 0 */
};

struct walk {
    struct java_call calls[STACK_MAX_FRAMES]; /* innermost first */
    size_t count;
    bool complete; /* it reaches the first call from native code */
};

/* Where a JavaThread has left Java code. Its sp is 0 if it is in such code, or has none. */
struct position walk_anchor(const struct vm *vm, uint64_t thread);

/* `is_interrupted`: `start` is at any instruction, rather than after a call. */
void walk_from(struct vm *vm, struct position start, bool is_interrupted, struct walk *walk);

/* Whether a JavaThread that has left Java code is inside such a method (see text_matches). */
bool walk_thread_is_in(struct vm *vm, uint64_t thread, const char *functions);
