#include "base/vec.h"

#include <stdint.h>

#include "base/alloc.h"
#include "base/text.h"

void *vec_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    return alloc_resize(items, *capacity, size);
}

size_t vec_find_or_insert(void *vec, const void *item, size_t size, comparison_fn_t compare)
{
    VEC(char) all;
    size_t low = 0;

    memcpy(&all, vec, sizeof all);
    for (size_t high = all.count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = compare(item, all.items + middle * size);

        if (order == 0)
            return middle;
        if (order > 0)
            low = middle + 1;
        else
            high = middle;
    }
    all.items = vec_grow(all.items, all.count, &all.capacity, size);
    memmove(all.items + (low + 1) * size, all.items + low * size, (all.count++ - low) * size);
    memcpy(all.items + low * size, item, size);
    memcpy(vec, &all, sizeof all);
    return low;
}

int vec_compare_uint64(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

int vec_compare_int(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

void string_vec_clear(string_vec *strings)
{
    VEC_EACH (string, strings)
        free(*string);
    VEC_FREE(strings);
}

char *string_vec_join(const string_vec *strings, const char *separator)
{
    struct text text;
    FILE *out = text_begin(&text);

    VEC_EACH (string, strings)
        fprintf(out, "%s%s", string == strings->items ? "" : separator, *string);
    return text_end(&text);
}
