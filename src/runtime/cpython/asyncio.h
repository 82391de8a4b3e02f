/* The tasks and timers of asyncio's running event loops. */
#pragma once

#include "runtime/runtime.h"

/* Appends to both lists. */
void asyncio_read(const struct inspection *inspection, task_vec *tasks, timer_vec *timers);
