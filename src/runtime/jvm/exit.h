/* How a JVM ends: when its last non-daemon thread does, or by System.exit(). Both run its hooks. */
#pragma once

#include "runtime/jvm/threads.h"

/* Sets the phase, and whom the exit waits for. Threads must have their names and owners. */
void exit_classify(const struct inspection *inspection, struct vm *vm,
                   const java_thread_vec *threads);

/* See the `exit_status` hook of struct runtime. */
int exit_read_status(const struct inspection *inspection, struct vm *vm,
                     const struct java_thread *java, const struct trace *trace);
