/* Numbers pointers from 0, in the order in which they are first seen. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/vec.h"

/* All zeroes is an empty one. */
struct numbering {
    VEC(const void *) seen; /* by number */
    void *tree;
};

size_t numbering_get(struct numbering *numbering, const void *pointer);
bool numbering_has(const struct numbering *numbering, const void *pointer);
void numbering_clear(struct numbering *numbering);
