/* /tmp/perf-PID.map, where a runtime lists the code that it has compiled: "START SIZE NAME". */
#pragma once

#include "sample/target.h"

struct code;

struct perfmap_entry {
    uint64_t start, end;
    uint64_t reach;   /* the greatest `end` of this entry and those before it */
    const char *name; /* in `text`, so a later line has a greater address */
};

/* All zeroes is one that has yet to be read. */
struct perfmap {
    bool tried;
    char *text;
    VEC(struct perfmap_entry) entries; /* by start */
};

/* What the process's map last said of `address`, or NULL. The result belongs to `code`. */
const char *perfmap_name(struct code *code, uint64_t address);

/*
 * Makes entries of `size` bytes of map->text. A last line without its newline is torn, and so is
 * the first if the text begins `midway`.
 */
void perfmap_parse(struct perfmap *map, size_t size, bool midway);

void perfmap_clear(struct perfmap *map);
