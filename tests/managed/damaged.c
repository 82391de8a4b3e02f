/*
 * Linked into hangdog-damaged, which sees a job's memory with some words changed. The job itself is
 * left whole, so it can be read again and again. DAMAGE_SEED chooses the words and their values.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "sample/memory.h"
#include "stack/unwind.h"

#define MAX_WORDS 256
#define SOURCES 1021

/* A place in hangdog that reads, told by its address and by the depth of the stack there. */
struct source {
    uint64_t reads;
    uint64_t earlier; /* a value that it has read: in place of a later one, it closes a loop */
};

static struct {
    uint64_t random, rarity;
    bool is_suspended;
    struct source sources[SOURCES];
    struct {
        uint64_t address, value;
    } words[MAX_WORDS];
    size_t count;
} damage;

static uint64_t draw(uint64_t limit)
{
    damage.random = hash_number(damage.random, limit);
    return (damage.random >> 16) % limit;
}

__attribute__((constructor)) static void take_seed(void)
{
    damage.random = hash_string(HASH_START, getenv("DAMAGE_SEED"));
    damage.rarity = UINT64_C(16) << draw(8);
}

static uint64_t spoil(uint64_t value, uint64_t address, uint64_t earlier)
{
    const uint64_t choices[] = {
        0,         UINT64_MAX, INT64_MAX, INT32_MAX, UINT64_C(1) << 63,
        earlier,   earlier,    address,   draw(256), value ^ UINT64_C(1) << draw(64),
        value + 8, value - 1,  ~value,
    };

    return choices[draw(sizeof choices / sizeof *choices)];
}

/* The more a source has read, the less each read is at risk, so that long tables do not take all.
 */
static void choose_word(struct source *source, uint64_t address, const uint8_t *bytes, size_t size)
{
    uint64_t offset = size > 8 ? draw(size / 8) * 8 : 0, value = 0;

    memcpy(&value, bytes + offset, size < 8 ? size : 8);
    if (draw(damage.rarity + source->reads++) == 0 && damage.count < MAX_WORDS) {
        damage.words[damage.count].address = address + offset;
        damage.words[damage.count++].value = spoil(value, address + offset, source->earlier);
    }
    if (!source->earlier || draw(4) == 0)
        source->earlier = value;
}

static void apply_words(uint64_t address, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < damage.count; i++) {
        uint64_t offset = damage.words[i].address - address;

        if (offset < size)
            memcpy(bytes + offset, &damage.words[i].value, size - offset < 8 ? size - offset : 8);
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(memory_read) __real_memory_read, __wrap_memory_read;
__typeof__(memory_u32) __wrap_memory_u32;
__typeof__(memory_u64) __wrap_memory_u64;
__typeof__(unwind_trace) __real_unwind_trace, __wrap_unwind_trace;

static bool read_damaged(const void *caller, struct memory *memory, uint64_t address, void *buffer,
                         size_t size)
{
    uint64_t place = (uintptr_t)caller - (uintptr_t)&damage;
    uint64_t depth = (uintptr_t)environ - (uintptr_t)__builtin_frame_address(0);

    if (!__real_memory_read(memory, address, buffer, size))
        return false;
    if (size > 0 && !damage.is_suspended) {
        choose_word(&damage.sources[(place * 31 + depth) % SOURCES], address, buffer, size);
        apply_words(address, buffer, size);
    }
    return true;
}

bool __wrap_memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
    return read_damaged(__builtin_return_address(0), memory, address, buffer, size);
}

uint32_t __wrap_memory_u32(struct memory *memory, uint64_t address)
{
    uint32_t value;
    return read_damaged(__builtin_return_address(0), memory, address, &value, 4) ? value : 0;
}

uint64_t __wrap_memory_u64(struct memory *memory, uint64_t address)
{
    uint64_t value;
    return read_damaged(__builtin_return_address(0), memory, address, &value, 8) ? value : 0;
}

/* The readers get whole native stacks, or they would seldom be reached. */
void __wrap_unwind_trace(struct code *code, struct registers registers, struct trace *trace)
{
    damage.is_suspended = true;
    __real_unwind_trace(code, registers, trace);
    damage.is_suspended = false;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
