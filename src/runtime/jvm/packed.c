#include "runtime/jvm/packed.h"

uint8_t packed_byte(const struct vm *vm, uint64_t *at)
{
    uint8_t byte;

    return memory_read(vm->memory, (*at)++, &byte, 1) ? byte : 0;
}

/* Pack200's UNSIGNED5. Since Java 20 no byte is 0, so each counts one less. */
uint32_t packed_unsigned(const struct vm *vm, uint64_t *at)
{
    enum {
        MAX_BYTES = 5,
        CONTINUED = 192,
        BITS = 6
    };
    uint32_t value = 0;

    for (unsigned i = 0, byte = CONTINUED; i < MAX_BYTES && byte >= CONTINUED; i++) {
        byte = packed_byte(vm, at);
        value += (byte - (vm->version >= 20 && byte > 0)) << (BITS * i);
    }
    return value;
}

int32_t packed_signed(const struct vm *vm, uint64_t *at)
{
    uint32_t zigzag = packed_unsigned(vm, at);

    return (int32_t)((zigzag >> 1) ^ -(zigzag & 1));
}
