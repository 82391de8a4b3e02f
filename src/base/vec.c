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
