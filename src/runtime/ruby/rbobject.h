/* Ruby's values. Any address may be given: what is not of the type asked for gives 0 or NULL. */
#pragma once

#include "runtime/ruby/rblayout.h"

#define RBOBJECT_CLASS 8

enum rbtype {
    RB_NONE = 0,
    RB_OBJECT = 1,
    RB_CLASS = 2,
    RB_MODULE = 3,
    RB_STRING = 5,
    RB_ARRAY = 7,
    RB_HASH = 8,
    RB_STRUCT = 9,
    RB_DATA = 0xc,
    RB_INTERNAL = 0x1a,

    /* The kinds of RB_INTERNAL. */
    RB_ENVIRONMENT = 0x100,
    RB_SPECIAL_VARIABLES = 0x102,
    RB_METHOD = 0x106,
    RB_CODE = 0x107,
};

enum rbtype rbobject_type(const struct ruby *ruby, uint64_t value);

struct rbarray {
    uint64_t items, count;
};

struct rbarray rbobject_array(const struct ruby *ruby, uint64_t value);

/* The C structure that the value wraps. */
uint64_t rbobject_data(const struct ruby *ruby, uint64_t value);

bool rbobject_is_singleton(const struct ruby *ruby, uint64_t class);

/* The results belong to the catalog. */
const char *rbobject_string(const struct ruby *ruby, uint64_t value);
const char *rbobject_id_name(struct ruby *ruby, uint64_t id);
const char *rbobject_class_name(struct ruby *ruby, uint64_t class);
