/* What is the same in the objects of every supported version, for the files that read them. */
#pragma once

#include "runtime/cpython/pylayout.h"

#define MAX_ITEMS 65536 /* of one container */
#define MAX_BASES 32
#define MAX_TYPE_NAME 128

#define REFERENCE_TAGS UINT64_C(3) /* since 3.14, a frame keeps flags in its pointers */

/* As in a build with the GIL: see pystruct_at(). */
enum {
    OBJECT_TYPE = 8,
    OBJECT_SIZE = 16,
    OBJECT_ITEMS = 24,
    OBJECT_WRAPPED = 16, /* of a weak reference, a lock, and others that only wrap something */
    FLOAT_VALUE = 16,
    METHOD_SELF = 24, /* of a bound method, in C or in Python */
    SET_MASK = 32,
    SET_TABLE = 40,
    DEQUE_BLOCK = 24, /* the leftmost: a link, and then items */
    DEQUE_INDEX = 40,
    DICT_KEYS = 32,
    DICT_VALUES = 40,
    TYPE_NAME = 24,
    TYPE_BASIC_SIZE = 32,
    TYPE_FLAGS = 168,
    TYPE_MEMBERS = 240,
    TYPE_BASE = 256,
    TYPE_DICT = 264,
    TYPE_DICT_OFFSET = 288,
};

enum pytype_flag {
    TYPE_INLINE_VALUES = 1 << 2, /* since 3.13 */
    TYPE_MANAGED_DICT = 1 << 4,  /* since 3.11 */
    TYPE_HAS_REFERENCES = 1 << 14,
    TYPE_IS_INT = 1 << 24,
    TYPE_IS_LIST = 1 << 25,
    TYPE_IS_TUPLE = 1 << 26,
    TYPE_IS_DICT = 1 << 29,
};

/* How both `str` and `bytes` begin. */
struct pysequence {
    uint64_t references, type, length, hash;
};

/* 0 gives 0. */
static inline uint64_t pystruct_word(const struct pylayout *layout, uint64_t address,
                                     uint64_t offset)
{
    return address ? memory_u64(layout->target->memory, address + offset) : 0;
}

/* Where a member of an object is. A free-threaded build has a longer header before them all. */
static inline uint64_t pystruct_at(const struct pylayout *layout, uint64_t object, uint64_t member)
{
    return object + layout->extra_header + member;
}

/* 0 gives 0. */
static inline uint64_t pystruct_member(const struct pylayout *layout, uint64_t object,
                                       uint64_t member)
{
    return pystruct_word(layout, object, layout->extra_header + member);
}

static inline bool pystruct_has_flag(const struct pylayout *layout, uint64_t object,
                                     enum pytype_flag flag)
{
    return pystruct_member(layout, pystruct_member(layout, object, OBJECT_TYPE), TYPE_FLAGS) & flag;
}

/* The caller owns it; or NULL. */
static inline char *pystruct_type_name(const struct pylayout *layout, uint64_t type)
{
    return type ? memory_string_at(layout->target->memory, pystruct_at(layout, type, TYPE_NAME),
                                   MAX_TYPE_NAME)
                : NULL;
}
