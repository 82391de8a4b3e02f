/* HotSpot's streams of packed integers. Bytes that cannot be read count as 0. */
#pragma once

#include "runtime/jvm/vm.h"

/* Each moves `*at` past what it has read. */
uint8_t packed_byte(const struct vm *vm, uint64_t *at);
uint32_t packed_unsigned(const struct vm *vm, uint64_t *at);
int32_t packed_signed(const struct vm *vm, uint64_t *at);
