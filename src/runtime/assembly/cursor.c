#include "runtime/assembly/cursor.h"

struct cursor cursor_at(struct cursor cursor, uint64_t offset)
{
    if (cursor.broken || offset > cursor.left)
        return (struct cursor){ .broken = true };
    return offset ? (struct cursor){ cursor.bytes + offset, cursor.left - offset, false } : cursor;
}

struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    struct cursor taken = { cursor->bytes, size, false };

    *cursor = cursor_at(*cursor, size);
    return cursor->broken ? *cursor : taken;
}

uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
    struct cursor field = cursor_take(cursor, size);
    uint64_t value = 0;

    for (size_t i = field.left; i-- > 0;)
        value = value << 8 | field.bytes[i];
    return value;
}

uint32_t cursor_leb128(struct cursor *cursor)
{
    uint32_t value = 0;

    for (unsigned shift = 0; shift < 32; shift += 7) {
        uint32_t byte = (uint32_t)cursor_fixed(cursor, 1);

        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

uint32_t cursor_packed(struct cursor *cursor)
{
    uint32_t first = (uint32_t)cursor_fixed(cursor, 1);
    unsigned more = first < 0x80 ? 0 : first < 0xc0 ? 1 : first < 0xff ? 3 : 4;
    uint32_t value = more == 0 ? first : first & (more == 1 ? 0x3f : 0x1f);

    while (more-- > 0)
        value = value << 8 | (uint32_t)cursor_fixed(cursor, 1);
    return value;
}

/* The sign is rotated into the lowest bit. */
int32_t cursor_packed_signed(struct cursor *cursor)
{
    size_t before = cursor->left;
    uint32_t value = cursor_packed(cursor);
    size_t size = before - cursor->left;
    int32_t bias = size == 1 ? 1 << 6 : size == 2 ? 1 << 13 : 1 << 28;

    return (int32_t)(value >> 1) - (value & 1 ? bias : 0);
}
