/* Source lines, from the symbol file that lies beside an assembly. */
#pragma once

#include "runtime/mono/symbol_file.h"
#include "runtime/runtime.h"

struct mono_symbols {
    uint64_t image;
    const struct mono_symbol_format *format; /* NULL if the assembly has no such file */
    uint8_t *contents;
    size_t size;
};

/* The files that have been sought. All zeroes is none. */
struct mono_lines {
    VEC(struct mono_symbols) files;
};

/* Sets the frame's file and line, if they can be known. */
void mono_lines_find(struct mono_lines *lines, const struct inspection *inspection, uint64_t image,
                     uint32_t token, uint32_t il_offset, struct frame *frame);
void mono_lines_clear(struct mono_lines *lines);
