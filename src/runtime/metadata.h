/* The names in an assembly that a process has loaded, from its tables (ECMA-335, partition II). */
#pragma once

#include "sample/memory.h"

#define METADATA_TABLES 0x2a /* up to NestedClass; the later ones are not read */

struct metadata {
    struct memory *memory;
    uint64_t strings;
    uint8_t wide_heaps;
    uint32_t rows[64];
    uint64_t tables[METADATA_TABLES];
};

/* `is_mapped`: its sections are at their virtual addresses, rather than as in the file. */
bool metadata_open(struct metadata *metadata, struct memory *memory, uint64_t base, bool is_mapped);

/* The row of the type that has the method of this row. */
uint32_t metadata_method_type(const struct metadata *metadata, uint32_t row);

/* "Space.Outer+Inner" if `joint` is '+', and "Main". The caller owns the result; or NULL. */
char *metadata_type_name(const struct metadata *metadata, uint32_t row, char joint);
char *metadata_method_name(const struct metadata *metadata, uint32_t row);
