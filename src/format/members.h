/* A struct's integers to and from JSON, by a table. They are hexadecimal, so no bit is lost. */
#pragma once

#include <stddef.h>

#include "format/field.h"

/* A table ends with a row of zeroes. */
struct member {
    const char *key;
    size_t offset, size;
    uint64_t most;
};

#define MEMBER_UP_TO(key, type, path, most)                                                        \
    {                                                                                              \
        key, offsetof(type, path), sizeof((type){ 0 }.path), most                                  \
    }
#define MEMBER_BITS(key, type, path) MEMBER_UP_TO(key, type, path, UINT64_MAX)
#define MEMBER(key, type, path) MEMBER_UP_TO(key, type, path, INT64_MAX / 4) /* safe to add up */

void members_write(cJSON *object, const struct member *members, const void *record);

/* Writes the record as a new last item of the array, which it returns. */
cJSON *members_append(cJSON *array, const struct member *members, const void *record);

/* Every slot is required. */
void members_read(const struct field *object, const struct member *members, void *record);
