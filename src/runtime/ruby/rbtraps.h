/* The signals that a Ruby script traps. */
#pragma once

#include "runtime/runtime.h"

/* All of them, if that cannot be read. */
uint64_t rbtraps_read(const struct inspection *inspection);
