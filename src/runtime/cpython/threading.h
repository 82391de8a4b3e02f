/* What the `threading` module knows: names, daemon flags, the owners of RLocks, and joins. */
#pragma once

#include "runtime/runtime.h"

void threading_classify(const struct inspection *inspection);
