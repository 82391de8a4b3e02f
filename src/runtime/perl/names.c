#include "runtime/perl/names.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_NAME 1024
#define MAX_OPERATIONS 4096
#define FILE_GLOB_PREFIX "_<"

/* These have been the same since 5.20. */
enum {
    VALUE_BODY = 0,
    VALUE_FLAGS = 12,
    VALUE_DATA = 16,
    GLOB_NAME = 32,
    GLOB_PACKAGE = 40,
    CODE_PACKAGE = 32,
    CODE_GLOB_OR_NAME = 56,
    CODE_FLAGS = 92,
    HASH_LAST_BUCKET = 24,
    HASH_BODY_SIZE = 32,
    PACKAGE_NAME_COUNT = 28,
    KEY_LENGTH = 4,
    KEY_TEXT = 8,
    STATEMENT_FILE = 48,
};

enum {
    TYPE_GLOB = 9,
    TYPE_HASH = 12,
    TYPE_CODE = 13,
    CODE_HAS_NAME = 0x8000,
    HASH_HAS_EXTRA = 0x2000000,
    EXTRA_IN_BODY_SINCE = 36,
};

/* The start of a node in a statement's tree. */
struct operation {
    uint64_t next, sibling, function, former_type;
    uint16_t bits;
    uint8_t flags, private_flags;
    uint32_t line;
    uint64_t first_child;
};

enum {
    OPERATION_TYPE_MASK = 0x1ff,
    OPERATION_HAS_SIBLING = 0x4000, /* otherwise that member leads to its parent */
    OPERATION_HAS_CHILDREN = 4,
    OPERATION_HAS_ARGUMENTS = 64,
    SIBLING_FLAG_SINCE = 22,
};

static uint64_t body_of(const struct perl *perl, uint64_t value, uint8_t type)
{
    return (uint8_t)memory_u32(perl->memory, value + VALUE_FLAGS) == type
               ? memory_u64(perl->memory, value + VALUE_BODY)
               : 0;
}

static char *read_key(const struct perl *perl, uint64_t key)
{
    AUTO_FREE char *text = memory_string(perl->memory, key + KEY_TEXT, MAX_NAME);

    return text && *text && strlen(text) == memory_u32(perl->memory, key + KEY_LENGTH) ? TAKE(text)
                                                                                       : NULL;
}

static char *package_name(const struct perl *perl, uint64_t package)
{
    struct memory *memory = perl->memory;
    uint64_t body = body_of(perl, package, TYPE_HASH), extra = body + HASH_BODY_SIZE;

    if (!body || !(memory_u32(memory, package + VALUE_FLAGS) & HASH_HAS_EXTRA))
        return NULL;
    if (perl->version < EXTRA_IN_BODY_SINCE)
        extra = memory_u64(memory, package + VALUE_DATA) +
                (memory_u64(memory, body + HASH_LAST_BUCKET) + 1) * sizeof extra;

    uint64_t name = memory_u64(memory, extra);
    return read_key(perl, memory_u32(memory, extra + PACKAGE_NAME_COUNT) ? memory_u64(memory, name)
                                                                         : name);
}

char *perl_subroutine_name(const struct perl *perl, uint64_t subroutine)
{
    struct memory *memory = perl->memory;
    uint64_t body = body_of(perl, subroutine, TYPE_CODE);
    uint64_t key = memory_u64(memory, body + CODE_GLOB_OR_NAME), owner = body + CODE_PACKAGE;

    if (!(memory_u32(memory, body + CODE_FLAGS) & CODE_HAS_NAME)) {
        uint64_t glob = body_of(perl, key, TYPE_GLOB);

        key = memory_u64(memory, glob + GLOB_NAME);
        owner = glob + GLOB_PACKAGE;
    }

    AUTO_FREE char *name = read_key(perl, key);
    AUTO_FREE char *package = package_name(perl, memory_u64(memory, owner));
    return name && package ? alloc_format("%s::%s", package, name) : TAKE(name);
}

char *perl_statement_file(const struct perl *perl, uint64_t statement)
{
    uint64_t file = memory_u64(perl->memory, statement + STATEMENT_FILE);

    if (perl->has_threads)
        return memory_string(perl->memory, file, PATH_MAX);

    AUTO_FREE char *name =
        read_key(perl, memory_u64(perl->memory, body_of(perl, file, TYPE_GLOB) + GLOB_NAME));
    return name && text_starts_with(name, FILE_GLOB_PREFIX)
               ? alloc_string(name + strlen(FILE_GLOB_PREFIX))
               : NULL;
}

static uint64_t sibling_of(const struct perl *perl, const struct operation *operation)
{
    return perl->version < SIBLING_FLAG_SINCE || operation->bits & OPERATION_HAS_SIBLING
               ? operation->sibling
               : 0;
}

static bool is_wanted(const struct operation *node, uint64_t address, enum perl_anchor anchor,
                      uint64_t wanted)
{
    return anchor == PERL_AT ? address == wanted
                             : node->next == wanted && node->bits & OPERATION_TYPE_MASK &&
                                   node->flags & OPERATION_HAS_ARGUMENTS;
}

/* A statement's tree is its sibling. A marker is a null operation that was of its type. */
unsigned perl_line(const struct perl *perl, uint64_t statement, enum perl_anchor anchor,
                   uint64_t operation)
{
    struct operation start, node;
    struct branch {
        uint64_t address;
        unsigned line;
    } pending[MAX_OPERATIONS + 1];
    size_t count = 0;
    unsigned line = 0;

    if (!memory_read(perl->memory, statement, &start, sizeof start))
        return 0;
    pending[count++] = (struct branch){ sibling_of(perl, &start), start.line };
    for (int seen = 0; operation && count > 0 && seen < MAX_OPERATIONS; seen++) {
        struct branch branch = pending[--count];

        if (!memory_read(perl->memory, branch.address, &node, sizeof node))
            break;
        if (is_wanted(&node, branch.address, anchor, operation)) {
            if (line && line != branch.line)
                return start.line; /* calls in two branches return to one place */
            line = branch.line;
        }
        if (!(node.bits & OPERATION_TYPE_MASK) &&
            node.former_type == (start.bits & OPERATION_TYPE_MASK))
            branch.line = node.line;
        if (seen > 0 && sibling_of(perl, &node))
            pending[count++] = (struct branch){ sibling_of(perl, &node), branch.line };
        if (node.flags & OPERATION_HAS_CHILDREN)
            pending[count++] = (struct branch){ node.first_child, branch.line };
    }
    return line ?: start.line;
}
