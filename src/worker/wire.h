/*
 * The encoding of packets between the watcher and a worker. Each function works in both directions.
 * Only named fields are written, so no pointer or padding is. A worker has parsed the job's files,
 * so all that is read is checked.
 */
#pragma once

#include "base/numbering.h"
#include "model/fields.h"
#include "model/policy.h"
#include "model/snapshot.h"

#define WIRE_MAX_STRING 8192
#define WIRE_MAX_ITEMS (1 << 22) /* PID_MAX_LIMIT */
#define WIRE_MAX_RESULTS 65536   /* in a vector that a worker sends */

/* One direction of a connection. `data` is the current packet. */
struct wire {
    bool reading;
    bool broken; /* what was read made no sense; further reads give zeroes */
    uint8_t *data;
    size_t size, capacity, position;
    struct catalog *catalog;       /* receives the names and stacks that are read */
    struct numbering pools[POOLS]; /* each entry is sent once, and then by its number */
    bool is_inside[POOLS];         /* an entry is being read, which may not lead to another such */
};

void wire_clear(struct wire *wire);

/* Makes room in `data` for a packet that is to be read. */
void wire_expect(struct wire *wire, size_t size);

/* Writes `value` and returns it; or reads a number, which must not exceed `limit`. */
uint64_t wire_number(struct wire *wire, uint64_t value, uint64_t limit);

/* The same for a variable, which writing leaves untouched. */
#define WIRE(wire, field, limit)                                                                   \
    ((wire)->reading ? (void)((field) = (__typeof__(field))wire_number(wire, 0, limit))            \
                     : (void)wire_number(wire, (uint64_t)(field), limit))

/* Extends an empty vector that is being read to the length of the one that was written. */
#define WIRE_LENGTH(wire, vec, limit)                                                              \
    for (size_t count_ = wire_number(wire, (vec)->count, limit); (vec)->count < count_;)           \
    VEC_PUSH(vec, (__typeof__(*(vec)->items)){ 0 })

void wire_bytes(struct wire *wire, void *bytes, size_t size);

/* Strings are cut at their limit. These are: owned, and in the catalog. */
void wire_string(struct wire *wire, char **text, size_t limit);
void wire_name(struct wire *wire, const char **text);

/* Of a struct, the rows that the carrier has. Reading replaces those, and leaves the others. */
void wire_value(struct wire *wire, const struct type *type, void *value, enum carrier carrier);
