/* Why the result that a thread awaits from a pool will never come. */
#pragma once

#include "runtime/runtime.h"

/* The threads must have their duties. */
void pools_classify(const struct inspection *inspection);
