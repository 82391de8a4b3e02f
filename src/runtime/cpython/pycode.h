/* The function, file and line of a CPython frame, from its code object. */
#pragma once

#include "runtime/cpython/pylayout.h"

/* False if there is no call of Python code at `address`. The strings belong to the catalog. */
bool pycode_describe(const struct pylayout *layout, uint64_t address, struct frame *frame);
