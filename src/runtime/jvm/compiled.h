/* HotSpot's code cache, and what its compilers record of the methods that they inline. */
#pragma once

#include "runtime/jvm/vm.h"

/* The blob that holds `pc`, or 0. */
uint64_t compiled_blob(const struct vm *vm, uint64_t pc);

/* The address of the Method that the blob was compiled from; 0 for a stub. */
uint64_t compiled_method(const struct vm *vm, uint64_t blob);

/* One call that is under way at some pc. */
struct scope {
    uint64_t method;
    uint32_t index;  /* of its bytecode */
    uint32_t caller; /* the scope that it is inlined in, or 0 */
};

/*
 * The innermost scope of a frame, or 0. One that has made a call is at a recorded place. For one
 * that was interrupted, the next place stands in.
 */
uint32_t compiled_find_scope(const struct vm *vm, uint64_t blob, uint64_t pc, uint64_t sp,
                             bool is_interrupted);
struct scope compiled_read_scope(const struct vm *vm, uint64_t blob, uint32_t scope);
