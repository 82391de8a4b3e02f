/* The text of the source line at which the user's own code waits. Only a worker may read it. */
#pragma once

#include "stack/code.h"

/* What has been read for one process. Set `code` and perhaps `most`, and zero the rest. */
struct quotes {
    const struct code *code;
    size_t most; /* lines that are read; 0: enough for one look */
    VEC(struct quote {
        const char *file;
        unsigned line;
        const char *text;
        bool is_private;
    })
    known;
};

/* The stack, which may be NULL, with `source` in its first own frame. It belongs to the catalog. */
const struct stack *quote_add(struct quotes *quotes, const struct stack *stack);

void quotes_clear(struct quotes *quotes);
