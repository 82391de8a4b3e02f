/* The holders of the objects that are waited for, each worked out once per look. */
#pragma once

#include "model/stack.h"

struct holder_list {
    char *key;
    bool is_filled; /* for whoever fills it in to set */
    holder_vec holders;
    bool has_inside, has_outside; /* of the job */
    const struct holder_set *set; /* made when it is first needed */
};

/* All zeroes is an empty one. */
struct holder_index {
    void *lists; /* a tsearch tree */
};

/* The list that has this key, which starts empty. It belongs to the index, and does not move. */
struct holder_list *holder_index_get(struct holder_index *index, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
void holder_index_clear(struct holder_index *index);

/* Adds it unless it is there. Those with the same id must be added in a row. */
void holder_list_add(struct holder_list *list, struct holder holder);
