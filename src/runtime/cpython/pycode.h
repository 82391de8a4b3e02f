/* The function, file and line of a CPython frame, from its code object. */
#pragma once

#include "stack/code.h"

/* False if there is no call of Python code at `address`. The strings belong to the catalog. */
bool pycode_describe(struct code *code, uint64_t address, struct frame *frame);
