/* Who holds the monitors, mutexes and static constructors that Mono's threads wait for. */
#pragma once

#include "runtime/mono/vm.h"

/* Also finds the threads that each Join, and the exit, waits for. */
void mono_set_owners(const struct mono_vm *vm);
