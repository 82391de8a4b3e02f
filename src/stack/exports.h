/* The symbols that a loaded file exports, read from the process's memory: no file is opened. */
#pragma once

#include "stack/image.h"

/* The symbol's address in the process. 0 if there is none, or the file has no GNU hash table. */
uint64_t exports_find(struct memory *memory, const struct image *image, const char *name);
