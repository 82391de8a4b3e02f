/* What Java's own streams and writers have yet to flush. */
#pragma once

#include "runtime/jvm/vm.h"
#include "runtime/unwritten.h"

void streams_read_java(struct vm *vm, struct unwritten *unwritten);
