/* Names and source lines from ELF files, through libdw. */
#pragma once

#include <elfutils/libdwfl.h>

#include "stack/image.h"

/* The files that have been opened. Processes that load the same file share one entry. */
struct library {
    bool closed; /* open no more: an earlier worker is still stuck on one */
    VEC(struct symbols *) files;
};

void library_clear(struct library *library);

/* The file that the image was loaded from, or NULL. Never a newer file of the same name. */
struct symbols *symbols_of(struct library *library, const struct target *target,
                           struct image *image);

/* All addresses are as the file counts them. */

/* The demangled name of the function that holds `address`, or NULL. The caller owns it. */
char *symbols_function(struct symbols *symbols, uint64_t address);

/* The source file, which belongs to `symbols`, or NULL. */
const char *symbols_line(struct symbols *symbols, uint64_t address, unsigned *line);

/* The address of a named function or variable, or 0. */
uint64_t symbols_find(struct symbols *symbols, const char *name);

/* The unwind table's row for `address`, or NULL. The caller frees it. */
Dwarf_Frame *symbols_unwind_row(struct symbols *symbols, uint64_t address);
