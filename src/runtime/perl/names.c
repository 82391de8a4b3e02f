#include "runtime/perl/names.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_NAME 1024
#define MAX_OPERATIONS 4096
#define MAX_ENTRIES 16384 /* of a package, and its empty buckets */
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
    INTEGER_VALUE = 32,
    SLOT_SCALAR = 0,
    SLOT_HASH = 32,
    SLOT_ARRAY = 40,
    ARRAY_LAST_INDEX = 16,
    ENTRY_KEY = 8,
    ENTRY_VALUE = 16,
};

enum {
    TYPE_GLOB = 9,
    TYPE_ARRAY = 11,
    TYPE_HASH = 12,
    TYPE_CODE = 13,
    CODE_HAS_NAME = 0x8000,
    HASH_HAS_EXTRA = 0x2000000,
    VALUE_IS_INTEGER = 0x100,
    VALUE_IS_DEFINED = 0xff00,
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

uint64_t perl_subroutine_package(const struct perl *perl, uint64_t subroutine)
{
    return memory_u64(perl->memory, body_of(perl, subroutine, TYPE_CODE) + CODE_PACKAGE);
}

/* The slots of a package's glob: its scalar, and so on. 0 if there is none of that name. */
static uint64_t find_slots(const struct perl *perl, uint64_t package, const char *name)
{
    struct memory *memory = perl->memory;
    uint64_t body = body_of(perl, package, TYPE_HASH);
    uint64_t buckets = memory_u64(memory, package + VALUE_DATA);
    uint64_t count = body ? memory_u64(memory, body + HASH_LAST_BUCKET) + 1 : 0;

    for (uint64_t i = 0, seen = 0; i < count && seen++ < MAX_ENTRIES; i++) {
        for (uint64_t entry = memory_item(memory, buckets, i); entry && seen++ < MAX_ENTRIES;
             entry = memory_u64(memory, entry)) {
            AUTO_FREE char *key = read_key(perl, memory_u64(memory, entry + ENTRY_KEY));
            uint64_t glob = memory_u64(memory, entry + ENTRY_VALUE);

            if (key && strcmp(key, name) == 0 && body_of(perl, glob, TYPE_GLOB))
                return memory_u64(memory, glob + VALUE_DATA);
        }
    }
    return 0;
}

static uint64_t find_global(const struct perl *perl, uint64_t main_package, const char *name,
                            uint64_t slot)
{
    const char *last = strrchr(name, ':') + 1;
    AUTO_FREE char *prefix = alloc_format("%.*s", (int)(last - name), name);
    uint64_t package = memory_u64(perl->memory, find_slots(perl, main_package, prefix) + SLOT_HASH);

    return memory_u64(perl->memory, find_slots(perl, package, last) + slot);
}

bool perl_array_is_empty(const struct perl *perl, uint64_t main_package, const char *name)
{
    uint64_t body = body_of(perl, find_global(perl, main_package, name, SLOT_ARRAY), TYPE_ARRAY);

    return body && (int64_t)memory_u64(perl->memory, body + ARRAY_LAST_INDEX) == -1;
}

bool perl_read_scalar(const struct perl *perl, uint64_t main_package, const char *name,
                      struct perl_scalar *scalar)
{
    struct memory *memory = perl->memory;
    uint64_t value = find_global(perl, main_package, name, SLOT_SCALAR);
    uint32_t flags = memory_u32(memory, value + VALUE_FLAGS);
    uint64_t body = memory_u64(memory, value + VALUE_BODY);

    *scalar = (struct perl_scalar){
        .is_defined = flags & VALUE_IS_DEFINED,
        .integer = flags & VALUE_IS_INTEGER ? (int64_t)memory_u64(memory, body + INTEGER_VALUE) : 0,
    };
    return value != 0;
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
