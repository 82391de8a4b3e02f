/*
 * Python objects, by their addresses. 0 stands for one that is missing or could not be read, and
 * every function accepts it, so calls can be chained. Nothing here runs Python code: properties,
 * __getattr__ and the attributes of classes are not seen.
 */
#pragma once

#include "runtime/cpython/pylayout.h"

typedef VEC(uint64_t) pyobject_vec;

struct pyentry {
    uint64_t key, value;
};
typedef VEC(struct pyentry) pyentry_vec;

/* Whether its type or a base matches (see text_matches): "Thread" or, if in C, "_thread.RLock". */
bool pyobject_is(const struct pylayout *layout, uint64_t object, const char *patterns);

/* In UTF-8, cut at a limit. In the catalog; NULL if it is not a `str`. */
const char *pyobject_string(const struct pylayout *layout, uint64_t object);

/* Whether it is a `str` that equals this ASCII text. */
bool pyobject_equals(const struct pylayout *layout, uint64_t object, const char *text);

/* False if it is of another type, or too large. A `bool` is an integer, and an integer a number. */
bool pyobject_integer(const struct pylayout *layout, uint64_t object, int64_t *value);
bool pyobject_number(const struct pylayout *layout, uint64_t object, double *value);

/* Whether it is True, or another integer than 0. */
bool pyobject_is_true(const struct pylayout *layout, uint64_t object);

/* Of a list, tuple or set, and of a dict; both cut at a limit. The caller frees the vector. */
pyobject_vec pyobject_items(const struct pylayout *layout, uint64_t object);
pyentry_vec pyobject_entries(const struct pylayout *layout, uint64_t dict);

/* The same, cut at `most`. A set is not. */
pyobject_vec pyobject_first_items(const struct pylayout *layout, uint64_t object, size_t most);
pyentry_vec pyobject_first_entries(const struct pylayout *layout, uint64_t dict, size_t most);

/* dict[key]. It compares every key in turn. */
uint64_t pyobject_lookup(const struct pylayout *layout, uint64_t dict, const char *key);

/* object.name, from its dict, its __slots__ or the members that a C type declares. */
uint64_t pyobject_attribute(const struct pylayout *layout, uint64_t object, const char *name);

/* The values of its attributes and, if it is a dict, its keys and values. The caller frees it. */
pyobject_vec pyobject_contents(const struct pylayout *layout, uint64_t object);

/* vars(object), unless it has no dict of its own yet. A module always has. */
uint64_t pyobject_dict(const struct pylayout *layout, uint64_t object);

/* sys.modules[name] in the main interpreter. */
uint64_t pyobject_module(const struct pylayout *layout, const char *name);
