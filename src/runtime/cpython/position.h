/* Whether a thread's Python code has moved on, even if it is back at the same line. */
#pragma once

#include "runtime/runtime.h"

/* See runtime.mark. */
uint64_t position_mark(const struct inspection *inspection, const struct thread *thread);
