/* Source lines and inlined calls, from debug information. */
#pragma once

#include "stack/library.h"

/* What has been looked up so far. Start with `locations` NULL. */
struct source {
    struct library *library;
    struct catalog *catalog;
    bool only_own;            /* skip the files that cannot have the user's own code */
    bool prefers_debug_names; /* to those of symbols, which Julia mangles and numbers */
    bool skips_runtimes;      /* skip the frames that a runtime `owns`: a profile has thousands */
    void *locations;          /* a tsearch tree */
};

/* The stack with all that the library's files can add to it. The result belongs to the catalog. */
const struct stack *source_enrich(struct source *source, const struct stack *stack);

void source_clear(struct source *source);
