#include "worker/wire.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

/* A number takes 7 bits a byte, the lowest first. The top bit says that more follow. */
#define MORE 0x80U
#define MAX_NUMBER_SIZE 10

void wire_clear(struct wire *wire)
{
    free(wire->data);
    ARRAY_EACH (pool, wire->pools)
        numbering_clear(pool);
}

static void reserve(struct wire *wire, size_t size)
{
    if (wire->size + size > wire->capacity) {
        wire->capacity = MAX(2 * wire->capacity, wire->size + size);
        wire->data = alloc_resize(wire->data, wire->capacity, 1);
    }
}

void wire_expect(struct wire *wire, size_t size)
{
    wire->size = wire->position = 0;
    reserve(wire, size);
    wire->size = size;
}

void wire_bytes(struct wire *wire, void *bytes, size_t size)
{
    if (!wire->reading) {
        reserve(wire, size);
        memcpy(wire->data + wire->size, bytes, size);
        wire->size += size;
    } else if (!wire->broken && size <= wire->size - wire->position) {
        memcpy(bytes, wire->data + wire->position, size);
        wire->position += size;
    } else {
        memset(bytes, 0, size);
        wire->broken = true;
    }
}

static uint64_t read_number(struct wire *wire, uint64_t limit)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && wire->position < wire->size; shift += 7) {
        uint8_t byte = wire->data[wire->position++];

        value |= (uint64_t)(byte & ~MORE) << shift;
        if (byte < MORE && value <= limit)
            return value;
        if (byte < MORE)
            break;
    }
    wire->broken = true;
    return 0;
}

uint64_t wire_number(struct wire *wire, uint64_t value, uint64_t limit)
{
    uint64_t rest = value;

    if (wire->reading)
        return wire->broken ? 0 : read_number(wire, limit);
    reserve(wire, MAX_NUMBER_SIZE);
    for (; rest >= MORE; rest >>= 7)
        wire->data[wire->size++] = (uint8_t)(rest | MORE);
    wire->data[wire->size++] = (uint8_t)rest;
    return value;
}

/* Writes `text` and returns NULL; or reads a string that the caller owns. */
static char *transfer_string(struct wire *wire, const char *text, size_t limit)
{
    size_t size = wire_number(wire, text ? strnlen(text, limit) + 1 : 0, limit + 1);
    char *copy = wire->reading && size > 0 ? alloc_zeroed(size, 1) : NULL;
    char *bytes = wire->reading ? copy : (char *)text;

    if (bytes)
        wire_bytes(wire, bytes, size - 1);
    return copy;
}

void wire_string(struct wire *wire, char **text, size_t limit)
{
    char *read = transfer_string(wire, *text, limit);
    if (wire->reading)
        alloc_replace(text, read);
}

void wire_name(struct wire *wire, const char **text)
{
    AUTO_FREE char *read = transfer_string(wire, *text, WIRE_MAX_STRING);
    if (wire->reading)
        *text = catalog_string(wire->catalog, read);
}

static void wire_chars(struct wire *wire, char *text, size_t size)
{
    size_t length = wire_number(wire, strnlen(text, size - 1), size - 1);

    wire_bytes(wire, text, length);
    if (wire->reading)
        text[length] = '\0';
}

static inline void wire_integer(struct wire *wire, const struct type *type, void *value)
{
    uint64_t least = (uint64_t)type->least;
    uint64_t most = type->kind == TYPE_ENUM ? type->names->count - 1 : (uint64_t)type->most;

    if (wire->reading)
        type_store(type, value, (int64_t)(least + wire_number(wire, 0, most - least)));
    else
        wire_number(wire, (uint64_t)type_load(type, value) - least, most - least);
}

// NOLINTBEGIN(misc-no-recursion): the depth is that of the tables
static void wire_struct(struct wire *wire, const struct type *type, void *record,
                        enum carrier carrier)
{
    ROW_EACH (row, type) {
        if (!(row->flags & carrier))
            continue;
        if (row->type->kind < TYPE_STRING) /* as most are, and this saves them a call */
            wire_integer(wire, row->type, (char *)record + row->offset);
        else
            wire_value(wire, row->type, (char *)record + row->offset, carrier);
    }
    if (wire->reading && type->finish && type->finish(record, carrier))
        wire->broken = true;
}

static void wire_vector(struct wire *wire, const struct type *type, struct any_vec *vec,
                        enum carrier carrier)
{
    size_t count =
        wire_number(wire, vec->count, carrier == FROM_WORKER ? WIRE_MAX_RESULTS : WIRE_MAX_ITEMS);

    if (wire->reading)
        type_resize(type, vec, count);
    ITEM_EACH (item, type, vec) {
        wire_value(wire, type->item, item, carrier);
        if (type->item->kind == TYPE_STRING && !type_text(type->item, item))
            type_set_text(type->item, item, "", NULL);
    }
}

static const void *read_entry(struct wire *wire, const struct type *type, enum carrier carrier)
{
    AUTO_FREE void *record = alloc_zeroed(1, type->size);

    wire->is_inside[type->pool] = true;
    wire_struct(wire, type, record, carrier);
    wire->is_inside[type->pool] = false;

    const void *entry = wire->broken ? NULL : type->intern(wire->catalog, record);
    type_clear(type, record);
    return entry;
}

/* 0 is none. The first number that is not yet in use is followed by its entry. */
static void wire_shared(struct wire *wire, const struct type *type, const void **entry,
                        enum carrier carrier)
{
    struct numbering *pool = &wire->pools[type->pool];
    size_t known = pool->seen.count;
    size_t number =
        wire_number(wire, !wire->reading && *entry ? numbering_get(pool, *entry) + 1 : 0,
                    wire->is_inside[type->pool] ? 0 : known + 1);

    if (wire->reading && number > known)
        *entry = *VEC_PUSH(&pool->seen, read_entry(wire, type, carrier));
    else if (wire->reading)
        *entry = number ? pool->seen.items[number - 1] : NULL;
    else if (number > known)
        wire_struct(wire, type, (void *)*entry, carrier);
}

void wire_value(struct wire *wire, const struct type *type, void *value, enum carrier carrier)
{
    switch (type->kind) {
    case TYPE_STRING:
        wire_string(wire, value, WIRE_MAX_STRING);
        break;
    case TYPE_INTERNED:
        wire_name(wire, value);
        break;
    case TYPE_CHARS:
        wire_chars(wire, value, type->size);
        break;
    case TYPE_STRUCT:
        wire_struct(wire, type, value, carrier);
        break;
    case TYPE_VECTOR:
        wire_vector(wire, type, value, carrier);
        break;
    case TYPE_SHARED:
        wire_shared(wire, type->item, value, carrier);
        break;
    default:
        wire_integer(wire, type, value);
    }
}
// NOLINTEND(misc-no-recursion)
