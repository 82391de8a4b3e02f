/* One HotSpot process, as the tables that libjvm.so exports for debuggers describe it. */
#pragma once

#include "runtime/jvm/keys.h"
#include "runtime/runtime.h"

#define VM_FILE "libjvm.so"

/* The C types that have varied between versions, as far as they change how a member is read. */
enum vm_type {
    VM_ABSENT,
    VM_PLAIN,
    VM_SHORT,
    VM_POINTER,
    VM_HANDLE, /* it points to a reference, rather than being one */
};

struct vm {
    const struct target *target;
    struct memory *memory;
    struct catalog *catalog;
    unsigned version; /* of Java: 8, 11, 25 */
    uint64_t value[VM_KEY_COUNT];
    enum vm_type type[VM_KEY_COUNT];
    void *fields, *methods; /* tsearch trees of what heap.c and method.c have worked out */
};

/* False if the tables cannot be read, or lack something that every known version has. */
bool vm_open(struct vm *vm, const struct inspection *inspection);
void vm_close(struct vm *vm);

static inline bool vm_has(const struct vm *vm, enum vm_key key)
{
    return vm->type[key] != VM_ABSENT;
}

/* A member of the struct at `base`, or with base 0 a variable. 0 if it is absent or unreadable. */
uint64_t vm_word(const struct vm *vm, uint64_t base, enum vm_key key);
uint32_t vm_int(const struct vm *vm, uint64_t base, enum vm_key key);
uint16_t vm_short(const struct vm *vm, uint64_t base, enum vm_key key);
uint8_t vm_byte(const struct vm *vm, uint64_t base, enum vm_key key);

/* Where a member leads, whether it is a pointer or an offset from `origin`. */
uint64_t vm_section(const struct vm *vm, uint64_t base, enum vm_key key, uint64_t origin);
