/* Source lines, from the symbol file that lies beside an assembly of .NET or Mono, or in it. */
#pragma once

#include "runtime/assembly/symbol_file.h"
#include "runtime/runtime.h"

/* As a process has loaded it. */
struct assembly {
    const char *path; /* or NULL */
    uint64_t start;
    uint32_t size;
};

struct assembly_symbols {
    uint64_t start;                     /* of the assembly */
    const struct symbol_format *format; /* NULL if the assembly has no such file */
    uint8_t *contents;
    size_t size;
};

/* The files that have been sought. All zeroes is none. */
struct assembly_lines {
    VEC(struct assembly_symbols) files;
};

/* Sets the frame's file and line, if they can be known. */
void assembly_lines_find(struct assembly_lines *lines, const struct inspection *inspection,
                         struct assembly assembly, uint32_t token, uint32_t il_offset,
                         struct frame *frame);
void assembly_lines_clear(struct assembly_lines *lines);
