/* The symbols and unwind tables of one ELF file. All addresses are as the file counts them. */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/vec.h"
#include "model/stack.h"
#include "stack/units.h"

struct symbols {
    const struct module *module;
    uint64_t inode;
    char *root; /* its process's /proc/TID/root, or NULL */
    Dwfl *session;
    Dwfl_Module *file; /* NULL if it could not be opened */
    int *chains;       /* the first symbol of each, or 0; NULL until an address is sought */
    int *links;        /* for each symbol, the next in its chain */
    size_t chain_count;
    int most_block;
    VEC(struct sought) sought; /* by symbols_find() */
    struct units units;
};

void symbols_free(struct symbols *symbols);

/* The name of the function that holds `address`, or NULL. It belongs to the catalog. */
const char *symbols_function(struct symbols *symbols, uint64_t address, struct catalog *catalog);

/* A symbol as its programmer wrote it: demangled, and without the linker's and compiler's tags. */
const char *symbols_plain_name(const char *symbol, struct catalog *catalog);

/* The address of a named function or variable, or 0. */
uint64_t symbols_find(struct symbols *symbols, const char *name);

/* The unwind table's row for `address`, or NULL. The caller frees it. */
Dwarf_Frame *symbols_unwind_row(struct symbols *symbols, uint64_t address);
