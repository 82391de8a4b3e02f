/* Finding the unit of a file's debug information that has the code at an address. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>

#include "base/vec.h"

/* An index of one file, which grows only as far as it has been needed. It starts as zeroes. */
struct units {
    VEC(struct unit_range) ranges;
    Dwarf_CU *last; /* that is in it */
    bool is_whole;
    char *kept_from; /* the file's pages before this have been given back */
};

/* Fills in `unit` and returns it, or NULL. The unit's addresses are less than the file's by `bias`.
 */
Dwarf_Die *units_find(struct units *units, Dwfl_Module *file, uint64_t address, Dwarf_Die *unit,
                      Dwarf_Addr *bias);
