/*
 * Structs described as data. Each has a table with one row for each field, and whatever sends,
 * saves, reads, redacts or frees the struct goes by that table. The tables are in fields.c.
 */
#pragma once

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/names.h"
#include "model/stack.h"

/* What carries a field. A row has any number of these, and a message or a file is of one. */
enum carrier {
    IN_ROSTER = 1 << 0,   /* to every worker, even if the process is another user's */
    TO_WORKER = 1 << 1,   /* to the worker that is to read the process */
    IN_CAPTURE = 1 << 2,  /* to that worker again, when it has had the thread sampled afresh */
    FROM_WORKER = 1 << 3, /* which may have been taken over by the job */
    IN_SNAPSHOT = 1 << 4,
    IN_STATE = 1 << 5,
    IN_REPORT = 1 << 6,
};

/* JSON leaves out what is blank (0, false, NULL or empty), unless the row has one of these. */
enum presence {
    ALWAYS = 1 << 7,   /* a report has it */
    REQUIRED = 1 << 8, /* every file has it, or is refused */
    FOLLOWS = 1 << 9,  /* it is there whenever the row before is */
    DECIDES = 1 << 10, /* while it is blank, its whole struct counts as blank */
};

/* What --redact does with a field of a report. */
enum redaction {
    REDACT_DROP,
    REDACT_KEEP,      /* of a struct: its own rows decide */
    REDACT_NAME,      /* hosts, the user and paths are blanked */
    REDACT_PROSE,     /* so are the files and addresses that threads wait on */
    REDACT_ADVICE,    /* only paths are */
    REDACT_PATH,      /* the directories go */
    REDACT_FUNCTION,  /* so do those of a path in the name */
    REDACT_OBJECT,    /* it is dropped, unless it is a lock in memory or a nameless pipe */
    REDACT_ARGUMENTS, /* only the program's name stays */
};

enum type_kind {
    /* Integers, by how JSON spells them. */
    TYPE_NUMBER,
    TYPE_FLAG,
    TYPE_ENUM,         /* by name */
    TYPE_SET,          /* bits, as a list of their names */
    TYPE_LETTER,       /* "S" */
    TYPE_BITS,         /* "0x2a" */
    TYPE_FINGERPRINT,  /* "000000000000002a" */
    TYPE_DATE,         /* a time_t */
    TYPE_SECONDS,      /* a duration, to the millisecond */
    TYPE_MILLISECONDS, /* a duration of less than a second */

    TYPE_STRING,   /* owned */
    TYPE_INTERNED, /* in the catalog */
    TYPE_CHARS,    /* in an array */

    TYPE_STRUCT,
    TYPE_VECTOR,
    TYPE_SHARED, /* a pointer to an entry of the catalog, which is written once and then numbered */

    /* Shapes that only reports have. They own nothing, and encode.c and decode.c know each. */
    TYPE_HOLDER_IDS,
    TYPE_CULPRITS,
    TYPE_FAULT_ADDRESS,
    TYPE_POOLS, /* the shared entries that have been numbered so far */
};

enum pool {
    POOL_STACKS,
    POOL_MODULES,
    POOL_HOLDER_SETS,
    POOLS,
};

struct type {
    enum type_kind kind;
    size_t size;

    int64_t least, most; /* of a number: more is cut as it is written, and refused as it is read */
    int64_t blank;       /* what a number is if it is left out */
    const struct names *names;
    unsigned unknown; /* what an enum is if a report has a name that only a later release knows */

    const struct type *item; /* of a vector, or what a shared pointer leads to */

    size_t count;
    const struct field_row *rows;
    /* Completes a struct that has been read, and makes it safe. Returns NULL, or what is wrong. */
    const char *(*finish)(void *record, enum carrier carrier);

    /* For a struct that the catalog keeps. */
    enum pool pool;
    const void *(*intern)(struct catalog *catalog, const void *record);
};

#define TYPE_MAX_ROWS 96

struct field_row {
    const char *key;
    size_t offset;
    const struct type *type;
    unsigned flags; /* enum carrier and enum presence */
    enum redaction redaction;

    /* For a report that shows something other than the field: fills a blank value of its type. */
    void (*shown)(const void *record, void *value);

    /* The offset of an earlier field, which owns nothing, that it mostly equals. A snapshot then
     * leaves it out. */
    size_t like;

    /* For a quoted line, which is masked as it is read: whether to keep it from other users. */
    bool (*is_private)(const void *record);
};

#define ROW_EACH(row, type)                                                                        \
    for (const struct field_row *row = (type)->rows; (row) < (type)->rows + (type)->count; (row)++)

/* Any VEC(), or the frames of a stack, which have no capacity. */
struct __attribute__((may_alias)) any_vec {
    char *items;
    size_t count, capacity;
};

#define ITEM_EACH(at, type, vec)                                                                   \
    for (char *at = ((const struct any_vec *)(vec))->items,                                        \
              *end_ = (at) ? (at) + ((const struct any_vec *)(vec))->count * (type)->item->size    \
                           : NULL;                                                                 \
         (at) != end_; (at) += (type)->item->size)

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field is the low bytes of a number");

/* A size that is a constant makes it one instruction, where a look has a call for each field. */
static inline void type_copy_integer(const struct type *type, void *to, const void *from)
{
    if (type->size == sizeof(int64_t))
        memcpy(to, from, sizeof(int64_t));
    else if (type->size == sizeof(int32_t))
        memcpy(to, from, sizeof(int32_t));
    else if (type->size == sizeof(int16_t))
        memcpy(to, from, sizeof(int16_t));
    else
        memcpy(to, from, 1);
}

/* For integers. A number that is loaded is within its bounds. */
static inline int64_t type_load(const struct type *type, const void *value)
{
    int64_t number = 0;

    type_copy_integer(type, &number, value);
    if (type->kind != TYPE_NUMBER)
        return number;
    if (type->size == sizeof(int32_t) && type->most <= INT32_MAX)
        number = (int32_t)number;
    return MIN(MAX(number, type->least), type->most);
}

static inline void type_store(const struct type *type, void *value, int64_t number)
{
    type_copy_integer(type, value, &number);
}

/* For strings. `text` is copied, and may be NULL or a part of the present one. */
const char *type_text(const struct type *type, const void *value);
void type_set_text(const struct type *type, void *value, const char *text, struct catalog *catalog);

/* Replaces a vector's items with so many of all zeroes. */
void type_resize(const struct type *type, void *vec, size_t count);

/* Gives a value that was copied by assignment its own strings and vectors. */
void type_unshare(const struct type *type, void *value);

/* Moves all that it has in a catalog into this one. */
void type_import(const struct type *type, void *value, struct catalog *catalog);

/* Frees and empties the strings and vectors that it owns. Clearing makes the rest zeroes too. */
void type_release(const struct type *type, void *value);
void type_clear(const struct type *type, void *value);
