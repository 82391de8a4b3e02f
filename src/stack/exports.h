/* The symbols that a loaded file exports or imports, read from memory: no file is opened. */
#pragma once

#include "stack/image.h"

/* The symbol's address in the process. 0 if there is none, or the file has no GNU hash table. */
uint64_t exports_find(struct memory *memory, const struct image *image, const char *name);

/* Whether it imports a symbol whose name matches (see text_matches). */
bool exports_has_import(struct memory *memory, const struct image *image, const char *names);

/* The name of the import whose address the loader puts at `slot`, or NULL. The caller owns it. */
char *exports_name_slot(struct memory *memory, const struct image *image, uint64_t slot);
