/* Julia's values. Any address may be given. */
#pragma once

#include "sample/memory.h"

/* The caller owns these; NULL if there is none. */
char *jlobject_symbol(struct memory *memory, uint64_t symbol);
char *jlobject_type_name(struct memory *memory, uint64_t value);

/* Whether the name of its type matches (see text_matches). */
bool jlobject_is(struct memory *memory, uint64_t value, const char *patterns);

/* Whether it is of a structure, one of whose first `words` fields is `field`. */
bool jlobject_has(struct memory *memory, uint64_t value, size_t words, uint64_t field);

/* The bytes that its fields take, or 0. */
size_t jlobject_size(struct memory *memory, uint64_t value);
