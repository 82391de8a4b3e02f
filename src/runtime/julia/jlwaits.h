/* What Julia's tasks wait for. Each waits in a list, and it is the list's owner that tells. */
#pragma once

#include "runtime/julia/jltasks.h"

/*
 * Sets the waits of the process's tasks, which are those of `tasks` in the same order, and adds its
 * timers. `loop` is libuv's. False unless that was read to its end.
 */
bool jlwaits_read(const struct inspection *inspection, const struct jltasks *tasks, uint64_t loop);
