/* What the table of housekeeping needs to know of Python's threads. */
#pragma once

#include "runtime/runtime.h"

void chores_classify(const struct inspection *inspection);
