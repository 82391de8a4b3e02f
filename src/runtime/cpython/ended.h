/* A thread that has ended, even before the first look. */
#pragma once

#include "runtime/runtime.h"

/* Sets the process's `ended_thread`, if Python knows of one. */
void ended_find_thread(const struct inspection *inspection);
