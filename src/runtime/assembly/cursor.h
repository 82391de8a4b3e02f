/* Reading numbers from untrusted bytes, in the encodings that Mono and its symbol files use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A read past the end gives 0, and breaks the cursor for good. */
struct cursor {
    const uint8_t *bytes;
    size_t left;
    bool broken;
};

/* What lies `offset` bytes further on. */
struct cursor cursor_at(struct cursor cursor, uint64_t offset);

/* Steps over `size` bytes, and returns them. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size);

/* A little-endian number of up to 8 bytes. */
uint64_t cursor_fixed(struct cursor *cursor, size_t size);

uint32_t cursor_leb128(struct cursor *cursor);

/* ECMA-335's compressed integers, with Mono's five-byte form for those that do not fit. */
uint32_t cursor_packed(struct cursor *cursor);
int32_t cursor_packed_signed(struct cursor *cursor);
