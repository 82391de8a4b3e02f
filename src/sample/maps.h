/* The layout of a process's address space. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

struct mapping {
    uint64_t start, end, offset;
    uint64_t device, inode; /* inode 0: no file */
    bool writable, executable, shared;
    bool deleted;     /* the file is no longer at `path` */
    const char *path; /* "" or "[stack]" and the like if there is no file */
};

struct maps {
    VEC(struct mapping) mappings; /* by address */
    char *text;
};

/* Takes over `text`, the contents of a `maps` file, or NULL. Malformed lines are skipped. */
void maps_parse(struct maps *maps, char *text);
void maps_clear(struct maps *maps);

const struct mapping *maps_at(const struct maps *maps, uint64_t address);

/* The first executable mapping whose file name matches (see text_matches), or NULL. */
const struct mapping *maps_find_code(const struct maps *maps, const char *patterns);

/* Removes the " (deleted)" that the kernel adds to a path, and says whether it was there. */
bool maps_strip_deleted(char *path);
