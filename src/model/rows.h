/*
 * The words in which a table is written. Define RECORD as the struct, and list its rows:
 *
 *     { "key", TYPE(field), CARRIERS | PRESENCE, REDACTION }
 *
 * A string, flag, struct or vector that is not of the type that its row says does not compile.
 */
#pragma once

#include "base/duration.h"
#include "model/type.h"

#define SAFE_MOST (INT64_MAX / 4) /* a few of these can be added up */

// NOLINTBEGIN(bugprone-macro-parentheses): paths and types cannot have any
#define FIELD(path) (((RECORD *)NULL)->path)
#define AT(path, c_type) .offset = _Generic(&FIELD(path), c_type * : offsetof(RECORD, path))
#define TYPE(...) (&(const struct type){ .kind = __VA_ARGS__ })
#define INTEGER(path, ...)                                                                         \
    .offset = offsetof(RECORD, path), TYPE(__VA_ARGS__, .size = sizeof FIELD(path))

#define NUMBER(path, low, high) INTEGER(path, TYPE_NUMBER, .least = (low), .most = (high))
#define ID(path) NUMBER(path, 0, INT32_MAX)
#define AMOUNT(path) NUMBER(path, 0, SAFE_MOST)    /* a moment or a counter */
#define LENGTH(path) NUMBER(path, 0, DURATION_MAX) /* of time, such as a user could ask for */
#define BITS(path) INTEGER(path, TYPE_BITS, .most = -1)
#define ENUM(path, list) INTEGER(path, TYPE_ENUM, .names = &(list))
#define FLAG(path) AT(path, bool), TYPE(TYPE_FLAG, sizeof(bool), .most = true)

#define STRING(path) AT(path, char *), &string_type
#define INTERNED(path) AT(path, const char *), TYPE(TYPE_INTERNED, sizeof(char *))
#define CHARS(path) AT(path[0], char), TYPE(TYPE_CHARS, sizeof FIELD(path))

/* `name` is that of a struct whose table is `name`_type. */
#define NESTED(path, name) AT(path, struct name), &name##_type
#define SHARED(path, name)                                                                         \
    AT(path, const struct name *), TYPE(TYPE_SHARED, sizeof(void *), .item = &name##_type)
#define VECTOR_OF(path, c_type, item_type)                                                         \
    AT(path.items, c_type *), TYPE(TYPE_VECTOR, sizeof FIELD(path), .item = (item_type))
#define VECTOR(path, name) VECTOR_OF(path, struct name, &name##_type)
#define STRINGS(path) VECTOR_OF(path, char *, &string_type)

#define LIKE(path) .like = offsetof(RECORD, path)

/* For a type that looks at several fields of RECORD. */
#define WHOLE(kind) .offset = 0, TYPE(kind)

/* The type of RECORD itself. One with too many rows does not compile. */
#define TABLE(list)                                                                                \
    TYPE_STRUCT, sizeof(RECORD),                                                                   \
        .count = ARRAY_COUNT(list) + 0 * sizeof(char[TYPE_MAX_ROWS - ARRAY_COUNT(list)]),          \
        .rows = (list)
// NOLINTEND(bugprone-macro-parentheses)
