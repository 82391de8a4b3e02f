/* Java methods: their names, their lines, and whose code they are. */
#pragma once

#include "runtime/jvm/vm.h"

#define METHOD_NO_INDEX UINT32_MAX

struct method {
    uint64_t address;
    uint64_t class;
    const char *function, *file; /* in the catalog: "a.B.run" and "a/B.java", which may be NULL */
    uint64_t bytecodes;
    uint32_t length;
    bool is_native, has_lines;
    enum {
        ORIGIN_UNREAD,
        ORIGIN_APPLICATION,
        ORIGIN_LIBRARY,
    } origin;
};

/* NULL unless a Method is at `address`. The result belongs to `vm`. */
struct method *method_at(struct vm *vm, uint64_t address);

/* The frame of a call that has reached the bytecode at `index`, or METHOD_NO_INDEX. */
struct frame method_frame(struct vm *vm, struct method *method, uint32_t index);
