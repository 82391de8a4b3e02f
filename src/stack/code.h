/* The machine code of one process: all that is worked out once per address. */
#pragma once

#include "stack/unwind_rule.h"

#define RECENT_SITES 251

struct site;

/* How to unwind the code that a runtime has compiled, if it knows. Either function may be NULL. */
struct compiler {
    void *context;
    struct unwind_rule (*read_rule)(void *context,
                                    const struct site *site); /* RULE_NONE: not its code */

    /* For the frame that has this stack pointer. False if the runtime has no record of it. */
    bool (*find_frame_pointer)(void *context, uint64_t sp, uint64_t *fp);
};

struct code {
    const struct target *target;
    struct library *library;
    struct images images;
    struct unwind_rule_reader *rules;
    struct compiler compiler; /* a runtime may set it before the first stack is taken */
    void *sites;              /* a tsearch tree */
    void *loose_sites;        /* another, of those that are in no file, and so may not last */
    struct site *recent_sites[RECENT_SITES]; /* by address; they spare most searches of it */
};

/* A place where a thread is, or will return to. */
struct site {
    uint64_t pc;
    bool is_return; /* then the instruction that matters is the call before `pc` */
    bool is_code;   /* it lies in executable memory */
    bool is_signal_return;
    struct unwind_rule rule;
    bool named;
    struct frame frame;
};

/* `code` must not move afterwards. */
void code_init(struct code *code, const struct target *target, struct library *library,
               struct catalog *catalog);
void code_clear(struct code *code);

/* Once the target has new `maps`, and before the old go: keeps only what is still true. */
void code_remap(struct code *code);

/* The result belongs to `code`. */
struct site *code_site(struct code *code, uint64_t pc, bool is_return);

/* The site's frame. It has no source line yet. */
struct frame code_frame(struct code *code, struct site *site);

/* Where a symbol of the file behind `mapping` is in the process, or 0. */
uint64_t code_find_symbol(struct code *code, const struct mapping *mapping, const char *name);

/* The same for one that the file exports. It opens no file, so it is cheap enough for every look.
 */
uint64_t code_find_export(struct code *code, const struct mapping *mapping, const char *name);
