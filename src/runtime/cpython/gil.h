/* Waits for the global interpreter lock. */
#pragma once

#include "runtime/runtime.h"

/* Makes the wait of each thread that wants it one for its holder. */
void gil_classify(const struct inspection *inspection);
