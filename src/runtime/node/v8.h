/* V8's objects, read by the offsets that Node exports for debuggers. */
#pragma once

#include "runtime/runtime.h"

#define NODE_PROGRAMS "node|nodejs"
#define NODE_LIBRARIES "libnode.so*"

enum v8_constant {
    V8_MAJOR_VERSION,
    V8_SMI_SHIFT,
    V8_FRAME_CONTEXT,
    V8_FRAME_FUNCTION,
    V8_FRAME_BYTECODE,
    V8_FRAME_BYTECODE_OFFSET,
    V8_MAP_TYPE,
    V8_FUNCTION_CONTEXT,
    V8_FUNCTION_SHARED,
    V8_SHARED_NAME,
    V8_SHARED_SCRIPT,
    V8_SCOPE_LOCALS,
    V8_SCRIPT_NAME,
    V8_SCRIPT_SOURCE,
    V8_TYPE_BYTECODE,
    V8_TYPE_FUNCTION,
    V8_TYPE_NUMBER,
    V8_TYPE_OBJECT,
    V8_TYPE_SCOPE,
    V8_TYPE_SCRIPT,
    V8_TYPE_SHARED,
    V8_CONSTANTS
};

struct v8 {
    struct memory *memory; /* NULL until v8_load() */
    const char *obstacle;  /* why nothing can be read, or NULL */
    int32_t constants[V8_CONSTANTS];
};

void v8_load(struct v8 *v8, const struct inspection *inspection);

/* A value is either a small integer or the address of an object plus one. */
static inline bool v8_is_object(uint64_t value)
{
    return value & 1;
}

static inline int32_t v8_integer(uint64_t value)
{
    return (int32_t)(value >> 32);
}

/* The value at this offset in an object, or 0. */
uint64_t v8_word(const struct v8 *v8, uint64_t object, int64_t offset);
uint64_t v8_field(const struct v8 *v8, uint64_t object, enum v8_constant field);

/* The value at this offset from a frame pointer, or 0. */
uint64_t v8_frame_slot(const struct v8 *v8, uint64_t fp, enum v8_constant slot);

/* The object's instance type, or -1 if it is no object. */
int v8_type(const struct v8 *v8, uint64_t value);
bool v8_is(const struct v8 *v8, uint64_t value, enum v8_constant type);
bool v8_is_string(const struct v8 *v8, uint64_t value);

/* Copies UTF-16 code units out of a string. False unless it has them all. */
bool v8_read_units(const struct v8 *v8, uint64_t string, uint32_t from, uint32_t count,
                   uint16_t *units);

/* The string in UTF-8, which the caller owns; NULL if it is none, or is empty or very long. */
char *v8_string(const struct v8 *v8, uint64_t string);
