/* Detects changes in a process's shared memory. */
#pragma once

#include "sample/target.h"

/* A checksum of the segments that could carry messages; 0 if there are none. */
uint64_t shared_memory_hash(const struct target *target);
