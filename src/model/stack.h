/* Call stacks, and the catalog that keeps one copy of each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/names.h"
#include "model/holder.h"

#define STACK_MAX_FRAMES 256

/* Patterns of source files: of what comes with Python and Node, and of what is added to them. */
#define STANDARD_SOURCES "*/lib/python3*/*|*/lib64/python3*/*|<frozen *|node:*|internal/*"
#define INSTALLED_SOURCES                                                                          \
    "*/site-packages/*|*/dist-packages/*|*/node_modules/*|*/site-library/*|*/R/*library/*|*/gems/" \
    "*"

/* A file of machine code. */
struct module {
    const char *path;
    const char *build_id; /* in hex; NULL if it has none */
    bool is_system;       /* see frame_is_system() */
};

enum frame_kind {
    FRAME_NATIVE,
    FRAME_SIGNAL,  /* the return from a signal handler to the interrupted frame below */
    FRAME_MANAGED, /* code that a runtime compiled or interprets */
};
extern const struct names frame_kind_names;

/* All pointers belong to a catalog, so equal strings have equal addresses. NULL: not known. */
struct frame {
    const char *function;
    const struct module *module;
    uint64_t offset; /* the address as the module's ELF file counts; 0 without a module */
    const char *file;
    unsigned line;
    const char *source; /* that line's text, in the frame that would be blamed */
    const char *locals; /* with --locals, in an own frame: lines of NAME=VALUE */
    enum frame_kind kind;
    bool is_private; /* not everyone can read the file that `source` is from */
    bool guessed;    /* found without unwind tables, so it may be left over from an earlier call */
    bool inlined;    /* it shares its address with the next frame */
    bool in_runtime; /* it is of a runtime or an installed package, and acts for its caller */
    bool is_installed; /* its program or script lies in a package manager's prefix */
};

struct stack {
    const struct frame *frames; /* innermost first */
    size_t count;
    bool complete;  /* it reaches the thread's first function */
    bool truncated; /* it was cut at STACK_MAX_FRAMES */
};

struct catalog;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* Returns the catalog, which then takes one more catalog_free(). */
struct catalog *catalog_share(struct catalog *catalog);

/* Each returns the catalog's own copy, which lives as long as the catalog. NULL gives NULL. */
const char *catalog_string(struct catalog *catalog, const char *text);
const struct module *catalog_module(struct catalog *catalog, const char *path,
                                    const char *build_id);
const struct stack *catalog_stack(struct catalog *catalog, const struct stack *stack);
const struct holder_set *catalog_holders(struct catalog *catalog, const struct holder_set *set);

/* The same for a stack whose names and modules belong to another catalog. */
const struct stack *catalog_import(struct catalog *catalog, const struct stack *stack);

/* Roughly how many bytes it holds. */
size_t catalog_size(const struct catalog *catalog);

/* The innermost frame whose native function, managed method or file matches (see text_matches). */
const struct frame *stack_find_function(const struct stack *stack, const char *patterns);
const struct frame *stack_find_method(const struct stack *stack, const char *patterns);
const struct frame *stack_find_module(const struct stack *stack, const char *patterns);
const struct frame *stack_find_kind(const struct stack *stack, enum frame_kind kind);

/* The innermost frame of the application's (see frame_is_application), or NULL. */
const struct frame *stack_find_application(const struct stack *stack);

/* The innermost frame that is not the system's (see frame_is_system), or NULL. */
const struct frame *stack_find_outside_system(const struct stack *stack);

/* The outermost frame of a complete stack that is not the system's, or NULL. */
const struct frame *stack_find_root(const struct stack *stack);

/* Whether it has frames in these files, and none elsewhere but in the system's. */
bool stack_stays_within(const struct stack *stack, const char *files);

/* The file name of the frame's module, or NULL. */
const char *frame_module_name(const struct frame *frame);

/* Whether it is a named managed frame, and not of a standard library. See also frame_is_own(). */
bool frame_is_application(const struct frame *frame);

/* For a managed frame: whether its name is that of a runtime's stub or standard library. */
bool frame_is_standard(const struct frame *frame);

/* Whether it is in the C or C++ library, the loader or the vDSO, and so says little of the job. */
bool frame_is_system(const struct frame *frame);
