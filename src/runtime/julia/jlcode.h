/* Julia's machine code: what it has compiled in this run, and what it has loaded from images. */
#pragma once

#include "runtime/runtime.h"
#include "stack/source.h"

#define JULIA_LIBRARIES "libjulia-internal.so*"

struct jlcode {
    struct code *code;
    uint64_t registry; /* of the objects that it has compiled; 0 if there is none */
    bool has_sought_registry;
    VEC(struct jlsection) sections; /* those of them that have been opened */
    struct library objects;         /* which owns their files */
    struct source compiled, loaded;
};

void jlcode_init(struct jlcode *jlcode, struct code *code);
void jlcode_clear(struct jlcode *jlcode);

/* For struct compiler. */
struct unwind_rule jlcode_rule(void *jlcode, const struct site *site);

/* The calls at a site, innermost first and in the catalog; NULL if it is not in Julia's code. */
const struct stack *jlcode_describe(struct jlcode *jlcode, struct site *site);

/* A frame of Julia's. It knows whose the file is. */
struct frame jlcode_frame(struct catalog *catalog, const char *function, const char *file,
                          unsigned line);
