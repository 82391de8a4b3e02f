#include "wait/holder_index.h"

#include <search.h>
#include <string.h>

#include "base/alloc.h"

static int compare_keys(const void *left, const void *right)
{
    const struct holder_list *a = left, *b = right;
    return strcmp(a->key, b->key);
}

struct holder_list *holder_index_get(struct holder_index *index, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *key = alloc_format_list(format, arguments);
    va_end(arguments);

    struct holder_list **known =
        tfind(&(struct holder_list){ .key = key }, &index->lists, compare_keys);
    if (known)
        return *known;

    struct holder_list *list = alloc_zeroed(1, sizeof *list);
    list->key = TAKE(key);
    alloc_checked(tsearch(list, &index->lists, compare_keys));
    return list;
}

static void free_list(void *pointer)
{
    struct holder_list *list = pointer;

    free(list->key);
    VEC_FREE(&list->holders);
    free(list);
}

void holder_index_clear(struct holder_index *index)
{
    tdestroy(index->lists, free_list);
    index->lists = NULL;
}

void holder_list_add(struct holder_list *list, struct holder holder)
{
    const struct holder *known = list->holders.items;

    for (size_t i = list->holders.count; i-- > 0 && known[i].id == holder.id;) {
        if (holder_is_same(&known[i], &holder))
            return;
    }
    VEC_PUSH(&list->holders, holder);
    list->has_outside |= holder.kind == HOLDER_OUTSIDE;
    list->has_inside |= holder.kind != HOLDER_OUTSIDE;
}
