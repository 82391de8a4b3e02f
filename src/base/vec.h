/* Growable arrays, and loops over arrays. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

/* All zeroes is an empty vector. Pushing may move the items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VEC(char *) string_vec;
typedef VEC(pid_t) pid_vec;

/* Frees the strings too. */
void string_vec_clear(string_vec *strings);
char *string_vec_join(const string_vec *strings, const char *separator); /* the caller owns it */

void *vec_grow(void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/* Appends the value, which may be a compound literal. */
#define VEC_PUSH(vec, ...)                                                                         \
    ({                                                                                             \
        __typeof__(vec) vec_ = (vec);                                                              \
        __typeof__(*vec_->items) item_ = __VA_ARGS__;                                              \
        vec_->items =                                                                              \
            vec_grow(vec_->items, vec_->count, &vec_->capacity, sizeof(__typeof__(item_)));        \
        vec_->items[vec_->count] = item_;                                                          \
        &vec_->items[vec_->count++];                                                               \
    })

#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_SORT(vec, compare)                                                                     \
    ((vec)->count ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

/* In a sorted vector, the item for which compare(key, item) is 0, or NULL. */
#define VEC_FIND(vec, key, compare)                                                                \
    ((__typeof__(*(vec)->items) *)((vec)->count ? bsearch(key, (vec)->items, (vec)->count,         \
                                                          sizeof *(vec)->items, compare)           \
                                                : NULL))

size_t vec_find_or_insert(void *vec, const void *item, size_t size, comparison_fn_t compare);

/* In a sorted vector, the item that compares equal to this value, which is put in if none does. */
#define VEC_FIND_OR_INSERT(vec, value, compare)                                                    \
    ({                                                                                             \
        __typeof__(*(vec)->items) sought_ = (value);                                               \
        size_t index_ = vec_find_or_insert(vec, &sought_, sizeof sought_, compare);                \
        &(vec)->items[index_];                                                                     \
    })

/* Closes the gap where `item` was. */
#define VEC_REMOVE(vec, item)                                                                      \
    memmove(item, (item) + 1, (size_t)((char *)((vec)->items + --(vec)->count) - (char *)(item)))

/* Gives back the spare room. */
#define VEC_TRIM(vec)                                                                              \
    ((vec)->count                                                                                  \
         ? (void)((vec)->items = alloc_resize((vec)->items, (vec)->capacity = (vec)->count,        \
                                              sizeof *(vec)->items))                               \
         : (void)0)

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

#define ARRAY_COUNT(array) (sizeof(array) / sizeof *(array))
#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(&(array)[0]) item = (array); (item) < (array) + ARRAY_COUNT(array); (item)++)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For sorting and searching numbers of 64 bits, or structs that start with one. */
int vec_compare_uint64(const void *a, const void *b);
int vec_compare_int(const void *a, const void *b); /* the same for an int, such as a pid */
