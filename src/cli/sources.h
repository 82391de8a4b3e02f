/* The reports or snapshots in the files, directories and standard input that a command is given. */
#pragma once

#include "format/decode.h"

struct sources {
    const struct document *document;
    void (*take)(struct report *report, void *context); /* the report is cleared afterwards */
    void *context;
    struct catalog *catalog; /* for all the reports to share, or NULL */

    size_t reports, faults;
    bool may_be_empty; /* an empty file is no fault, as when a cluster has no jobs */
};

/* `paths` ends with NULL. It says on standard error what it cannot read, and goes on. */
void sources_read(struct sources *sources, char *const *paths);
