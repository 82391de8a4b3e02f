/* A struct's integers to and from JSON, by a table. They are hexadecimal, so no bit is lost. */
#pragma once

#include <stddef.h>

#include "format/field.h"

/*
 * A table ends with a row of zeroes. The key is the member's name, so renaming one is a new format.
 */
struct slot {
    const char *key;
    size_t offset, size;
    uint64_t most;
};

#define SLOT_UP_TO(type, member, most)                                                             \
    {                                                                                              \
#member, offsetof(type, member), sizeof((type){ 0 }.member), most                          \
    }
#define SLOT_BITS(type, member) SLOT_UP_TO(type, member, UINT64_MAX)
#define SLOT(type, member) SLOT_UP_TO(type, member, INT64_MAX / 4) /* safe to add up */

void slots_write(cJSON *object, const struct slot *slots, const void *record);

/* Writes the record as a new last item of the array, which it returns. */
cJSON *slots_append(cJSON *array, const struct slot *slots, const void *record);

/* Every slot is required. */
void slots_read(const struct field *object, const struct slot *slots, void *record);
