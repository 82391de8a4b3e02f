#include "model/stack.h"

#include <search.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/vec.h"

#define SYSTEM_FILES                                                                               \
    "libc.so*|libc-2.*|libpthread[.-]*|librt[.-]*|ld-linux*|ld-2.*|ld-musl*|"                      \
    "libstdc++.so*|libc++.so*|libgcc_s.so*|\\[vdso]"

/* The reports of release 0.1.0 mark no frame as a runtime's, so their names must tell. */
#define STANDARD_METHODS                                                                           \
    "(wrapper *|wrapper_*|System[._]*|Mono[._]*|Microsoft[._]*|Interop[._/:]*|"                    \
    "object:*|string:*|java.*|javax.*|jdk.*|sun.*|Builtin:*|Stub:*|RegExp:*"
#define STUBS "Interpreter|* *|_*|*_stub|*Blob|*trampoline*"

#define STRING_TREES 256

const struct names frame_kind_names =
    NAMES([FRAME_NATIVE] = "native", [FRAME_SIGNAL] = "signal", [FRAME_MANAGED] = "managed");

struct catalog {
    void *strings[STRING_TREES], *modules, *stacks, *holder_sets; /* tsearch trees */
    size_t size;
    size_t sharers; /* beside its first owner */
};

struct catalog *catalog_new(void)
{
    return alloc_zeroed(1, sizeof(struct catalog));
}

struct catalog *catalog_share(struct catalog *catalog)
{
    catalog->sharers++;
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog || catalog->sharers-- > 0)
        return;
    ARRAY_EACH (tree, catalog->strings)
        tdestroy(*tree, free);
    tdestroy(catalog->modules, free);
    tdestroy(catalog->stacks, free);
    tdestroy(catalog->holder_sets, free);
    free(catalog);
}

size_t catalog_size(const struct catalog *catalog)
{
    return catalog->size;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_modules(const void *left, const void *right)
{
    const struct module *a = left, *b = right;
    return COMPARE((uintptr_t)a->path, (uintptr_t)b->path)
               ?: COMPARE((uintptr_t)a->build_id, (uintptr_t)b->build_id);
}

static int compare_frames(const struct frame *a, const struct frame *b)
{
    return COMPARE(a->offset, b->offset)
               ?: COMPARE((uintptr_t)a->module, (uintptr_t)b->module)
               ?: COMPARE((uintptr_t)a->function, (uintptr_t)b->function)
               ?: COMPARE((uintptr_t)a->file, (uintptr_t)b->file)
               ?: COMPARE(a->line, b->line)
               ?: COMPARE((uintptr_t)a->source, (uintptr_t)b->source)
               ?: COMPARE((uintptr_t)a->locals, (uintptr_t)b->locals)
               ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->is_private, b->is_private)
               ?: COMPARE(a->guessed, b->guessed) ?: COMPARE(a->inlined, b->inlined) ?: COMPARE(a->in_runtime, b->in_runtime)
               ?: COMPARE(a->is_installed, b->is_installed);
}

/* The stacks of one program share long beginnings, so a digest tells them apart sooner. */
struct stored_stack {
    struct stack stack;
    uint64_t digest;
};

static int compare_stacks(const void *left, const void *right)
{
    const struct stored_stack *first = left, *second = right;
    const struct stack *a = &first->stack, *b = &second->stack;
    int order = COMPARE(first->digest, second->digest) ?: COMPARE(a->count, b->count)
                    ?: COMPARE(a->complete, b->complete) ?: COMPARE(a->truncated, b->truncated);

    for (size_t i = 0; order == 0 && i < a->count; i++)
        order = compare_frames(&a->frames[i], &b->frames[i]);
    return order;
}

static void *find(void *const *tree, const void *key, comparison_fn_t compare)
{
    void **node = tfind(key, tree, compare);
    return node ? *node : NULL;
}

/* Adds a copy of `key`, with `extra` bytes to spare after it. */
static void *add(struct catalog *catalog, void **tree, const void *key, size_t size, size_t extra,
                 comparison_fn_t compare)
{
    void *copy = memcpy(alloc_zeroed(1, size + extra), key, size);

    alloc_checked(tsearch(copy, tree, compare));
    catalog->size += size + extra;
    return copy;
}

const char *catalog_string(struct catalog *catalog, const char *text)
{
    if (!text)
        return NULL;

    /* Paths and names differ most near their ends. Ones that do not only make a deeper tree. */
    size_t length = strlen(text), tail = length < 8 ? length : 8;
    void **tree = &catalog->strings[(hash_bytes(HASH_START, text + length - tail, tail) + length) %
                                    STRING_TREES];

    return find(tree, text, compare_strings)
               ?: add(catalog, tree, text, length + 1, 0, compare_strings);
}

const struct module *catalog_module(struct catalog *catalog, const char *path, const char *build_id)
{
    if (!path)
        return NULL;

    struct module key = { .path = catalog_string(catalog, path),
                          .build_id = catalog_string(catalog, build_id) };
    const struct module *known = find(&catalog->modules, &key, compare_modules);
    if (known)
        return known;
    key.is_system = text_matches(text_basename(path), SYSTEM_FILES);
    return add(catalog, &catalog->modules, &key, sizeof key, 0, compare_modules);
}

const struct stack *catalog_stack(struct catalog *catalog, const struct stack *stack)
{
    if (!stack)
        return NULL;

    struct stored_stack key = { *stack, 0 };
    for (size_t i = 0; i < stack->count; i++)
        key.digest = key.digest * 31 + stack->frames[i].offset;

    struct stored_stack *copy = find(&catalog->stacks, &key, compare_stacks);
    if (!copy) {
        size_t size = stack->count * sizeof *stack->frames;
        copy = add(catalog, &catalog->stacks, &key, sizeof key, size, compare_stacks);
        copy->stack.frames = size ? memcpy(copy + 1, stack->frames, size) : NULL;
    }
    return &copy->stack;
}

const struct holder_set *catalog_holders(struct catalog *catalog, const struct holder_set *set)
{
    struct holder_set *copy = set ? find(&catalog->holder_sets, set, holder_set_compare) : NULL;
    if (copy || !set)
        return copy;

    size_t size = set->members.count * sizeof *set->members.items;
    copy = add(catalog, &catalog->holder_sets, set, sizeof *set, size, holder_set_compare);
    copy->members.items = size ? memcpy(copy + 1, set->members.items, size) : NULL;
    copy->has_only_sharers = true;
    VEC_EACH (member, &copy->members) {
        copy->has_only_sharers &= member->kind == HOLDER_SHARER;
        copy->has_outsider |= member->kind == HOLDER_OUTSIDE;
    }
    return copy;
}

const struct stack *catalog_import(struct catalog *catalog, const struct stack *stack)
{
    if (!stack)
        return NULL;

    AUTO_FREE struct frame *frames = alloc_zeroed(stack->count, sizeof *frames);
    for (size_t i = 0; i < stack->count; i++) {
        const struct module *module = stack->frames[i].module;

        frames[i] = stack->frames[i];
        frames[i].function = catalog_string(catalog, frames[i].function);
        frames[i].file = catalog_string(catalog, frames[i].file);
        frames[i].source = catalog_string(catalog, frames[i].source);
        frames[i].locals = catalog_string(catalog, frames[i].locals);
        frames[i].module = module ? catalog_module(catalog, module->path, module->build_id) : NULL;
    }
    return catalog_stack(
        catalog, &(struct stack){ frames, stack->count, stack->complete, stack->truncated });
}

static const struct frame *find_named(const struct stack *stack, const char *patterns,
                                      bool is_managed)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if ((stack->frames[i].kind == FRAME_MANAGED) == is_managed &&
            text_matches(stack->frames[i].function, patterns))
            return &stack->frames[i];
    }
    return NULL;
}

const struct frame *stack_find_function(const struct stack *stack, const char *patterns)
{
    return find_named(stack, patterns, false);
}

const struct frame *stack_find_method(const struct stack *stack, const char *patterns)
{
    return find_named(stack, patterns, true);
}

const struct frame *stack_find_module(const struct stack *stack, const char *patterns)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (text_matches(frame_module_name(&stack->frames[i]), patterns))
            return &stack->frames[i];
    }
    return NULL;
}

const struct frame *stack_find_kind(const struct stack *stack, enum frame_kind kind)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (stack->frames[i].kind == kind)
            return &stack->frames[i];
    }
    return NULL;
}

/* A runtime's stubs have no class. Precompiled methods are named as in C. */
bool frame_is_standard(const struct frame *frame)
{
    return !frame->function || text_matches(frame->function, STANDARD_METHODS) ||
           (frame->module
                ? text_matches(frame_module_name(frame), "mscorlib.*")
                : !strpbrk(frame->function, ":.") && text_matches(frame->function, STUBS));
}

bool frame_is_application(const struct frame *frame)
{
    if (frame->kind != FRAME_MANAGED || !frame->function || frame->in_runtime)
        return false;
    if (frame->file && !frame->module)
        return !text_matches(frame->file, STANDARD_SOURCES) ||
               text_matches(frame->file, INSTALLED_SOURCES);

    return !frame_is_standard(frame);
}

const struct frame *stack_find_application(const struct stack *stack)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (frame_is_application(&stack->frames[i]))
            return &stack->frames[i];
    }
    return NULL;
}

const struct frame *stack_find_outside_system(const struct stack *stack)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (!frame_is_system(&stack->frames[i]))
            return &stack->frames[i];
    }
    return NULL;
}

const char *frame_module_name(const struct frame *frame)
{
    return frame->module ? text_basename(frame->module->path) : NULL;
}

bool frame_is_system(const struct frame *frame)
{
    return frame->module && frame->module->is_system;
}

const struct frame *stack_find_root(const struct stack *stack)
{
    for (size_t i = stack && stack->complete ? stack->count : 0; i-- > 0;) {
        if (!frame_is_system(&stack->frames[i]))
            return &stack->frames[i];
    }
    return NULL;
}

bool stack_stays_within(const struct stack *stack, const char *files)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (!frame_is_system(&stack->frames[i]) &&
            !text_matches(frame_module_name(&stack->frames[i]), files))
            return false;
    }
    return stack_find_outside_system(stack);
}
