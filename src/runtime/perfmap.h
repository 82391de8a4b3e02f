/* /tmp/perf-PID.map, where a runtime lists the code that it has compiled: "START SIZE NAME". */
#pragma once

#include "runtime/runtime.h"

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

/* Fills in a frame from its name in a perf map, which it may change. */
typedef void perfmap_name_reader(char *name, struct frame *frame, struct catalog *catalog);

/*
 * Names compiled code, for a runtime whose state is a `struct perfmap`. Code in `precompiled`
 * files, unless that is NULL, is marked as managed too.
 */
void perfmap_name_frames(const struct inspection *inspection, struct thread *thread,
                         const struct trace *trace, perfmap_name_reader *read_name,
                         const char *precompiled);

/* The name in the last line that covers `address`, or NULL. The result belongs to `map`. */
const char *perfmap_name(const struct perfmap *map, uint64_t address);

/*
 * Makes entries of `size` bytes of map->text. A last line without its newline is incomplete, and so
 * is the first if the text begins `midway`.
 */
void perfmap_parse(struct perfmap *map, size_t size, bool midway);

void perfmap_close(void *state);
