/* The tasks and timers of asyncio's running event loops. */
#pragma once

#include "runtime/runtime.h"

/* Appends to the process's tasks and timers. Always true: what is not read hides no way out. */
bool asyncio_read(const struct inspection *inspection);
