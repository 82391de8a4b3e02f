/* What Mono's streams and writers have yet to flush. */
#pragma once

#include "runtime/mono/vm.h"
#include "runtime/unwritten.h"

void mono_read_streams(const struct mono_vm *vm, struct unwritten *unwritten);
