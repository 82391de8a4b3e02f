/* A struct's integers to and from JSON, by a table. */
#pragma once

#include <stddef.h>

#include "format/field.h"

enum member_style {
    MEMBER_AS_HEX,    /* a string, so that no bit is lost */
    MEMBER_AS_NUMBER, /* exact up to 2^53 */
    MEMBER_AS_FLAG,
    MEMBER_AS_NAME,
};

/* A table ends with a row of zeroes. */
struct member {
    const char *key;
    size_t offset, size;
    enum member_style style;
    uint64_t most;
    const struct names *names;
    bool is_required; /* otherwise 0 is left out */
};

#define MEMBER_SAFE_MOST (INT64_MAX / 4) /* a few of these can be added up */

#define MEMBER(key, type, path, ...)                                                               \
    {                                                                                              \
        key, offsetof(type, path), sizeof(((type *)NULL)->path), __VA_ARGS__                       \
    }
#define MEMBER_FLAG(key, type, path) MEMBER(key, type, path, .style = MEMBER_AS_FLAG)
#define MEMBER_NAME(key, type, path, list) MEMBER(key, type, path, MEMBER_AS_NAME, .names = &(list))
#define MEMBER_ID(key, type, path) MEMBER(key, type, path, MEMBER_AS_NUMBER, .most = INT32_MAX)
#define MEMBER_TIME(key, type, path)                                                               \
    MEMBER(key, type, path, MEMBER_AS_NUMBER, .most = MEMBER_SAFE_MOST)
#define MEMBER_BITS(key, type, path) MEMBER(key, type, path, MEMBER_AS_HEX, .most = UINT64_MAX)

void members_write(cJSON *object, const struct member *members, const void *record);

/* Writes the record as a new last item of the array, which it returns. */
cJSON *members_append(cJSON *array, const struct member *members, const void *record);

/* A member that is absent or wrong keeps its value. */
void members_read(const struct field *object, const struct member *members, void *record);
