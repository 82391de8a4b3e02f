/* The signal handlers that a Java program has installed. */
#pragma once

#include "runtime/jvm/vm.h"

/* Sets `signals` to those that have a handler other than the JVM's own. False if that is unknown.
 */
bool handlers_read(struct vm *vm, uint64_t *signals);
