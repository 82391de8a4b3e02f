/* From an address to the method whose machine code is there. */
#pragma once

#include "runtime/mono/vm.h"

struct mono_method {
    uint64_t start;
    uint64_t unwind; /* the address of its call frame program */
    uint32_t unwind_size;
    uint64_t entry; /* compiled by the JIT: its MonoJitInfo */
    uint64_t image; /* compiled ahead of time: its assembly, and its row in MethodDef */
    uint32_t row;
};

struct mono_aot_file;

/* What has been looked up so far. Set `vm`, and zero the rest. */
struct mono_methods {
    const struct mono_vm *vm;
    uint64_t unwind_programs;
    bool has_sought_programs;
    VEC(struct mono_aot_file *) aot_files;
};

bool mono_method_at(struct mono_methods *methods, uint64_t address, struct mono_method *method);
void mono_methods_clear(struct mono_methods *methods);

/* The offset in the method's IL that the code at `address` came from. False if it is not known. */
bool mono_method_il_offset(struct memory *memory, const struct mono_method *method,
                           uint64_t address, uint32_t *offset);
