/* A set of names, such as hosts or tasks, to be printed as folded ranges. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/vec.h"

/* All zeroes is an empty one. */
struct labels {
    string_vec names;
    void *tree;
};

/* Copies the name, and returns its index in `names`. */
size_t labels_add(struct labels *labels, const char *name);
void labels_clear(struct labels *labels);

enum label_style {
    LABELS_AS_HOSTS, /* node[01-17,20],login1 */
    LABELS_AS_JOBS,  /* 42.1-200,207 43 */
};

/* The caller owns the result. */
char *labels_fold(const struct labels *labels, enum label_style style);

/* Adds the names in a list of LABELS_AS_HOSTS. False if it is none, or has more than `most`. */
bool labels_unfold(struct labels *labels, const char *list, size_t most);

bool labels_have(const struct labels *labels, const char *name);
