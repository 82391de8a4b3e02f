#include "base/numbering.h"

#include <search.h>
#include <stdint.h>

#include "base/alloc.h"

struct numbered {
    uintptr_t pointer;
    size_t number;
};

static int compare_entries(const void *left, const void *right)
{
    const struct numbered *a = left, *b = right;
    return COMPARE(a->pointer, b->pointer);
}

size_t numbering_get(struct numbering *numbering, const void *pointer)
{
    struct numbered key = { (uintptr_t)pointer, numbering->seen.count };
    struct numbered **node = tfind(&key, &numbering->tree, compare_entries);
    if (node)
        return (*node)->number;

    struct numbered *entry = alloc_zeroed(1, sizeof *entry);
    *entry = key;
    alloc_checked(tsearch(entry, &numbering->tree, compare_entries));
    VEC_PUSH(&numbering->seen, pointer);
    return key.number;
}

bool numbering_has(const struct numbering *numbering, const void *pointer)
{
    return tfind(&(struct numbered){ (uintptr_t)pointer, 0 }, &numbering->tree, compare_entries);
}

void numbering_clear(struct numbering *numbering)
{
    tdestroy(numbering->tree, free);
    numbering->tree = NULL;
    VEC_FREE(&numbering->seen);
}
