/* The roots from which all else in a Mono process is reached. */
#pragma once

#include "runtime/runtime.h"

/* A thread that the runtime knows. */
struct mono_thread {
    struct thread *thread;
    uint64_t pthread;
    uint64_t name;      /* the address of a pointer to its name */
    uint64_t handle;    /* what a Join waits on */
    uint64_t last_call; /* the address of a pointer to its latest call out of managed code */
    uint32_t small_id;  /* what a monitor knows it by */
    bool is_background;
};

struct mono_vm {
    const struct inspection *inspection;
    struct memory *memory;

    /* Two static variables that exported functions lead to. The others are sought beside them. */
    uint64_t root_domain_variable, main_thread_variable;

    VEC(uint64_t) domains;
    VEC(struct mono_thread) threads;
};

/* Returns NULL, or why this Mono cannot be read. Either way, `vm` must be cleared. */
const char *mono_vm_open(struct mono_vm *vm, const struct inspection *inspection,
                         const struct mapping *runtime);
void mono_vm_clear(struct mono_vm *vm);

/*
 * What a static pointer holds that has no name in a stripped program, or 0. It is the nearest to
 * the variable `anchor` that `fits`.
 */
uint64_t mono_vm_find_static(const struct mono_vm *vm, uint64_t anchor,
                             bool (*fits)(struct memory *memory, uint64_t value, uint64_t key),
                             uint64_t key);

/* Whether that is an object: it leads to a vtable of one of the domains. Then, that domain. */
uint64_t mono_vm_domain_of(const struct mono_vm *vm, uint64_t object);
