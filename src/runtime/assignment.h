/* Naming the piece of work that a thread is in, for the runtimes' `assignments` hooks. */
#pragma once

#include "runtime/runtime.h"

/* `text` is such as "target: all". `child` is the process that does it, or 0 for the thread. */
void assignment_add(const struct inspection *inspection, struct thread *thread, pid_t child,
                    const char *text);

/* A variable as a person would write it, which the caller owns; or NULL if it cannot be read. */
typedef char *assignment_reader(const struct inspection *inspection, const struct thread *thread,
                                const char *name);

/* Gives each thread, and the processes that it has started, what the rules' `input` keys say. */
void assignment_add_by_rules(const struct inspection *inspection, assignment_reader *reader);
