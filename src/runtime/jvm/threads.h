/* The threads that a JVM knows of. */
#pragma once

#include "runtime/jvm/vm.h"

/* Bits of Thread's status, as in JVMTI. */
enum java_status {
    JAVA_RUNNABLE = 0x4,
    JAVA_IN_OBJECT_WAIT = 0x100,
    JAVA_PARKED = 0x200,
    JAVA_BLOCKED = 0x400,
};

struct java_thread {
    uint64_t address; /* of its JavaThread */
    pid_t inner_tid;
    struct thread *thread; /* NULL if it has started or ended since the look began */
};
typedef VEC(struct java_thread) java_thread_vec;

/* Lists them by the ids of `thread`, those without one first. False if there seem to be none. */
bool threads_list(const struct inspection *inspection, const struct vm *vm, java_thread_vec *list);

/* Each gives NULL unless the result has a `thread`. */
const struct java_thread *threads_find(const java_thread_vec *list, struct thread *thread);
const struct java_thread *threads_at(const java_thread_vec *list, uint64_t address);
const struct java_thread *threads_of_object(struct vm *vm, const java_thread_vec *list,
                                            uint64_t object);

/* Its Thread, or 0. */
uint64_t threads_object(struct vm *vm, const struct java_thread *java);

/* Bits of enum java_status; 0 if it cannot be read. */
uint32_t threads_status(struct vm *vm, const struct java_thread *java);

/* Sets the name and the daemon flag of its `thread`. */
void threads_describe(struct vm *vm, const struct java_thread *java);
