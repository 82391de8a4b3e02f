#include "sample/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/vec.h"

/* No page is smaller, so a block is readable either whole or not at all. */
#define BLOCK_SIZE 4096
#define BLOCKS 251
#define NEIGHBOURS 8 /* the places that a block may have */
#define MAX_NAME 512

struct block {
    uint64_t address;
    unsigned generation;
    bool readable;
    uint8_t *bytes;
};

struct memory {
    int fd;
    unsigned generation; /* blocks of any other are empty */
    uint64_t copy_address;
    const uint8_t *copy;
    size_t copy_size;
    struct block blocks[BLOCKS + NEIGHBOURS + BLOCKS]; /* the last are for those that found none */
};

struct memory *memory_new(int fd)
{
    struct memory *memory = alloc_zeroed(1, sizeof *memory);

    memory->fd = fd;
    memory->generation = 1;
    return memory;
}

void memory_free(struct memory *memory)
{
    ARRAY_EACH (block, memory->blocks)
        free(block->bytes);
    free(memory);
}

void memory_forget(struct memory *memory)
{
    memory->generation++;
}

void memory_swap(struct memory *a, struct memory *b)
{
    struct memory former = *a;

    *a = *b;
    *b = former;
}

void memory_overlay(struct memory *memory, uint64_t address, const void *copy, size_t size)
{
    memory->copy_address = address;
    memory->copy = copy;
    memory->copy_size = size;
}

/* The first blocks to be read keep their places, as they may be of an instant that has passed. */
static struct block *find_block(struct memory *memory, uint64_t address)
{
    size_t home = address / BLOCK_SIZE % BLOCKS;

    for (size_t i = home; i < home + NEIGHBOURS; i++) {
        struct block *block = &memory->blocks[i];

        if (block->generation != memory->generation || block->address == address)
            return block;
    }
    return &memory->blocks[BLOCKS + NEIGHBOURS + home];
}

static const uint8_t *fetch(struct memory *memory, uint64_t address)
{
    struct block *block = find_block(memory, address);

    if (block->address != address || block->generation != memory->generation) {
        if (!block->bytes)
            block->bytes = alloc_resize(NULL, BLOCK_SIZE, 1);
        block->address = address;
        block->generation = memory->generation;
        block->readable = pread(memory->fd, block->bytes, BLOCK_SIZE, (off_t)address) == BLOCK_SIZE;
    }
    return block->readable ? block->bytes : NULL;
}

/* Inlined, so that a copy of a constant size becomes one move. */
__attribute__((always_inline)) static inline bool copy_out(struct memory *memory, uint64_t address,
                                                           void *buffer, size_t size)
{
    uint64_t into_copy = address - memory->copy_address;

    if (into_copy < memory->copy_size && size <= memory->copy_size - into_copy) {
        memcpy(buffer, memory->copy + into_copy, size);
        return true;
    }
    for (;;) {
        size_t skipped = address % BLOCK_SIZE, room = BLOCK_SIZE - skipped;
        const uint8_t *bytes = fetch(memory, address - skipped);

        if (!bytes)
            return false;
        if (size <= room) {
            memcpy(buffer, bytes + skipped, size);
            return true;
        }
        buffer = mempcpy(buffer, bytes + skipped, room);
        address += room;
        size -= room;
    }
}

bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
    return size == sizeof(uint64_t) ? copy_out(memory, address, buffer, sizeof(uint64_t))
                                    : size == 0 || copy_out(memory, address, buffer, size);
}

uint32_t memory_u32(struct memory *memory, uint64_t address)
{
    uint32_t value;
    return memory_read(memory, address, &value, sizeof value) ? value : 0;
}

uint64_t memory_u64(struct memory *memory, uint64_t address)
{
    uint64_t value;
    return memory_read(memory, address, &value, sizeof value) ? value : 0;
}

uint64_t memory_item(struct memory *memory, uint64_t array, uint64_t index)
{
    return memory_u64(memory, array + index * WORD);
}

void *memory_copy(struct memory *memory, uint64_t address, size_t size)
{
    AUTO_FREE void *bytes = alloc_zeroed(size + 1, 1);

    return memory_read(memory, address, bytes, size) ? TAKE(bytes) : NULL;
}

char *memory_string(struct memory *memory, uint64_t address, size_t limit)
{
    AUTO_FREE char *text = alloc_zeroed(limit + 1, 1);

    /* The block after its end may not be there. */
    for (size_t length = 0, size; length < limit; length += size) {
        size = MIN(limit - length, BLOCK_SIZE - (address + length) % BLOCK_SIZE);
        if (!memory_read(memory, address + length, text + length, size))
            return NULL;
        if (memchr(text + length, '\0', size))
            break;
    }
    return TAKE(text);
}

char *memory_string_at(struct memory *memory, uint64_t pointer, size_t limit)
{
    uint64_t address = memory_u64(memory, pointer);

    return address ? memory_string(memory, address, limit) : NULL;
}

bool memory_string_is(struct memory *memory, uint64_t address, const char *text)
{
    char found[MAX_NAME];
    size_t size = strlen(text) + 1;

    return size <= sizeof found && memory_read(memory, address, found, size) &&
           memcmp(found, text, size) == 0;
}
