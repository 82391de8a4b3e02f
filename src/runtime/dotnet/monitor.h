/* The owners of the monitors that `lock` takes. */
#pragma once

#include "runtime/dotnet/contract.h"

/*
 * Gives the wait of a thread in Monitor.Enter its owner, if that is beyond doubt. `end` is where
 * the runtime's native frames end on its stack.
 */
void clr_read_monitor(const struct clr *clr, const struct inspection *inspection,
                      struct thread *thread, uint64_t end);
