#include "model/type.h"

#include <string.h>

#include "base/alloc.h"

const char *type_text(const struct type *type, const void *value)
{
    return type->kind == TYPE_CHARS ? value : *(const char *const *)value;
}

void type_set_text(const struct type *type, void *value, const char *text, struct catalog *catalog)
{
    if (type->kind == TYPE_STRING) {
        alloc_replace(value, alloc_string_or_null(text));
    } else if (type->kind == TYPE_INTERNED) {
        *(const char **)value = catalog_string(catalog, text);
    } else {
        size_t length = strnlen(text ?: "", type->size - 1);
        char *chars = memmove(value, text ?: "", length);

        chars[length] = '\0';
    }
}

static void allocate_items(const struct type *type, struct any_vec *vec, size_t count)
{
    vec->items = count ? alloc_zeroed(count, type->item->size) : NULL;
    vec->count = count;
    if (type->size == sizeof *vec)
        vec->capacity = count;
}

void type_resize(const struct type *type, void *vec, size_t count)
{
    type_release(type, vec);
    allocate_items(type, vec, count);
}

// NOLINTBEGIN(misc-no-recursion): the depth is that of the tables
void type_unshare(const struct type *type, void *value)
{
    if (type->kind == TYPE_STRING) {
        *(char **)value = alloc_string_or_null(*(char **)value);
    } else if (type->kind == TYPE_STRUCT) {
        ROW_EACH (row, type)
            type_unshare(row->type, (char *)value + row->offset);
    } else if (type->kind == TYPE_VECTOR) {
        struct any_vec *vec = value;
        const char *shared = vec->items;

        allocate_items(type, vec, vec->count);
        if (vec->items)
            memcpy(vec->items, shared, vec->count * type->item->size);
        ITEM_EACH (item, type, vec)
            type_unshare(type->item, item);
    }
}

void type_import(const struct type *type, void *value, struct catalog *catalog)
{
    const void **pointer = value;

    if (type->kind == TYPE_INTERNED) {
        *pointer = catalog_string(catalog, *pointer);
    } else if (type->kind == TYPE_SHARED && *pointer) {
        *pointer = type->item->pool == POOL_STACKS ? catalog_import(catalog, *pointer)
                                                   : type->item->intern(catalog, *pointer);
    } else if (type->kind == TYPE_STRUCT) {
        ROW_EACH (row, type)
            type_import(row->type, (char *)value + row->offset, catalog);
    } else if (type->kind == TYPE_VECTOR) {
        ITEM_EACH (item, type, value)
            type_import(type->item, item, catalog);
    }
}

void type_release(const struct type *type, void *value)
{
    if (type->kind == TYPE_STRING) {
        alloc_replace(value, NULL);
    } else if (type->kind == TYPE_STRUCT) {
        ROW_EACH (row, type) {
            if (row->type->kind == TYPE_STRING || row->type->kind == TYPE_STRUCT ||
                row->type->kind == TYPE_VECTOR)
                type_release(row->type, (char *)value + row->offset);
        }
    } else if (type->kind == TYPE_VECTOR) {
        ITEM_EACH (item, type, value)
            type_release(type->item, item);
        free(((struct any_vec *)value)->items);
        allocate_items(type, value, 0);
    }
}
// NOLINTEND(misc-no-recursion)

void type_clear(const struct type *type, void *value)
{
    type_release(type, value);
    memset(value, 0, type->size);
}
