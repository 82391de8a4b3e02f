/* Python's values as text. The caller owns each result, which is NULL for what cannot be read. */
#pragma once

#include "runtime/cpython/pylayout.h"

/* As repr() gives numbers, strings, paths and the start of a container. All else is <Its type>. */
char *pyvalue_repr(const struct pylayout *layout, uint64_t object);

/* The same, but a string is bare, and a dict is "key=value, key=value". */
char *pyvalue_plain(const struct pylayout *layout, uint64_t object);

/* For the `locals` of the frame at `address`. At a module's top level, the globals that it uses. */
const char *pyvalue_list_locals(const struct pylayout *layout, uint64_t address,
                                const struct frame *frame);
