/* The two formats in which compilers say which source line each part of a method's IL came from. */
#pragma once

#include "runtime/assembly/cursor.h"

#define SYMBOL_FILE_MAX_SIZE (64 << 20)
#define SYMBOL_FILE_GUID_SIZE 16
#define SYMBOL_FILE_HIDDEN_LINE                                                                    \
    0xfeefee /* the compiler's own code, which counts with the line before */
#define SYMBOL_FILE_ROW_MASK 0xffffff /* of a token */

struct symbol_format {
    const char *suffix;
    bool keeps_extension; /* job.exe.mdb, but job.pdb */

    /* The GUID that the file shares with its assembly. Broken if the file is of another format. */
    struct cursor (*guid)(struct cursor file);

    /* The source's path, which the caller owns, and the line. NULL if they are not known. */
    char *(*find_line)(struct cursor file, uint32_t token, uint32_t il_offset, unsigned *line);
};

extern const struct symbol_format mdb_format, pdb_format;

/* The PDB that is packed into an assembly's bytes, or NULL. The caller owns it. */
uint8_t *pdb_unpack(struct cursor assembly, size_t *size);
