/* The two formats in which compilers say which source line each part of a method's IL came from. */
#pragma once

#include "runtime/mono/cursor.h"

#define MONO_GUID_SIZE 16
#define MONO_HIDDEN_LINE 0xfeefee /* the compiler's own code, which counts with the line before */
#define MONO_ROW_MASK 0xffffff    /* of a token */

struct mono_symbol_format {
    const char *suffix;
    bool keeps_extension; /* job.exe.mdb, but job.pdb */

    /* The GUID that the file shares with its assembly. Broken if the file is of another format. */
    struct cursor (*guid)(struct cursor file);

    /* The source's path, which the caller owns, and the line. NULL if they are not known. */
    char *(*find_line)(struct cursor file, uint32_t token, uint32_t il_offset, unsigned *line);
};

extern const struct mono_symbol_format mono_mdb_format, mono_pdb_format;
