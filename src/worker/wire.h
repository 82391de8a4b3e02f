/*
 * The encoding of packets between the watcher and a worker. One function describes each struct for
 * both directions. Only named members are written, so no pointer or padding is. A worker has parsed
 * the job's files, so all that is read is checked.
 */
#pragma once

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
    struct catalog *catalog;          /* receives the names and stacks that are read */
    VEC(const struct stack *) stacks; /* each is sent once, and then by its number */
    holder_set_vec sets;              /* likewise */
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

/* Strings are cut at their limit. These are: owned, in the catalog, and in an array of `size`. */
void wire_string(struct wire *wire, char **text, size_t limit);
void wire_name(struct wire *wire, const char **text);
void wire_text(struct wire *wire, char *text, size_t size);
void wire_strings(struct wire *wire, string_vec *strings);

/* What a worker finds out. */
void wire_thread(struct wire *wire, struct thread *thread);
void wire_process(struct wire *wire, struct process *process);
void wire_overrides(struct wire *wire, struct job_overrides *overrides);
