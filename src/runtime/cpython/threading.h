/* What the `threading` module knows: names, daemon flags, the owners of RLocks, and joins. */
#pragma once

#include "runtime/runtime.h"

void threading_classify(const struct inspection *inspection);

/* Gives an origin to waits for locks that a fork has copied. The threads must have their duties. */
void threading_find_forked_locks(const struct inspection *inspection);
