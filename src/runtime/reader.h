/* What the readers of managed runtimes share. None of it stops a thread. */
#pragma once

#include "runtime/runtime.h"

/* The address of a symbol in the first mapped file whose name matches `files`, or 0. */
uint64_t reader_symbol(const struct inspection *inspection, const char *files, const char *name);

/* The live thread with this id in the process's own PID namespace, or with this pthread_t; or NULL.
 */
struct thread *reader_thread(const struct inspection *inspection, pid_t inner_tid);
struct thread *reader_pthread(const struct inspection *inspection, uint64_t pthread);

/* Whether the thread was asleep when it was sampled, and has not run since. */
bool reader_is_still(const struct target *target, const struct thread *thread);

/* The address of the futex on which the thread sleeps, or 0. */
uint64_t reader_futex(const struct thread *thread);

/* Copies words upwards from a sleeping thread's stack pointer, and returns how many. */
size_t reader_stack_words(const struct inspection *inspection, const struct thread *thread,
                          uint64_t *words, size_t limit);

/*
 * Makes `wait` one that only `owner` can end, and that names the object as `format` says. The judge
 * believes an owner once two looks agree, so set it anew in every `classify`.
 */
void reader_set_owner(struct wait *wait, enum wait_kind kind, struct holder owner,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));

/* `stack`, with its frames from `from` up to `to` replaced. The result belongs to the catalog. */
const struct stack *reader_splice(const struct inspection *inspection, const struct stack *stack,
                                  size_t from, size_t to, const struct frame *frames, size_t count);

/* Where stacks are shown, warns that the process has only native frames, and why. */
void reader_give_up(const struct inspection *inspection, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
