/* Java's frames, in among a thread's native ones. */
#pragma once

#include "runtime/jvm/threads.h"

/* Puts them in place of what the native unwinder made of the code cache. */
void frames_add_java(const struct inspection *inspection, struct vm *vm,
                     const struct java_thread *java, const struct trace *trace);
