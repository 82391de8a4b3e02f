/*
 * Stacks merged from the outermost frame inwards, so that the odd one out is a branch of its own.
 */
#pragma once

#include "model/report.h"

/* All zeroes is an empty one. The root has no label. */
struct tree {
    const char *label; /* in the catalog */
    size_t weight;     /* of all that passes through here */
    bool blamed;       /* a culprit does */
    VEC(int) ranks;
    VEC(struct tree *) branches;
    void *index;
};

/* One path from the root. */
struct tree_path {
    const char *root;          /* a label above the frames, or NULL */
    const struct stack *stack; /* may be NULL */
    size_t skipped;            /* how many innermost frames are left out */
    const char *leaf;          /* a label below them */
    size_t weight;
    int rank; /* or NO_RANK */
    bool blamed;
};

void tree_add(struct tree *tree, struct catalog *catalog, const struct tree_path *path);

/* Orders every node's branches: the blamed first, and then the smallest. */
void tree_sort(struct tree *tree);
void tree_clear(struct tree *tree);

/* "ranks 0-2,5" or "rank 3"; with no ranks, "3 threads" for that `unit`. The caller owns it. */
char *tree_name_weight(const struct tree *tree, const char *unit);
