// NOLINTBEGIN(misc-no-recursion): a tree is only as deep as the longest stack
#include "model/stack_tree.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/ranges.h"
#include "base/text.h"

static int compare_labels(const void *a, const void *b)
{
    return COMPARE((uintptr_t)((const struct tree *)a)->label,
                   (uintptr_t)((const struct tree *)b)->label);
}

static void count(struct tree *tree, const struct tree_path *path)
{
    tree->weight += path->weight;
    tree->blamed |= path->blamed;
    if (path->rank != NO_RANK)
        VEC_PUSH(&tree->ranks, path->rank);
}

static struct tree *descend(struct tree *tree, const char *label, const struct tree_path *path)
{
    struct tree *const *known =
        tfind(&(struct tree){ .label = label }, &tree->index, compare_labels);
    struct tree *branch = known ? *known : alloc_zeroed(1, sizeof *branch);

    if (!known) {
        branch->label = label;
        VEC_PUSH(&tree->branches, branch);
        alloc_checked(tsearch(branch, &tree->index, compare_labels));
    }
    count(branch, path);
    return branch;
}

/* Two calls from one function must differ, and the same call on two nodes must not. */
static char *label_frame(const struct frame *frame)
{
    const char *function = frame->function ?: frame->kind == FRAME_SIGNAL ? "[signal]" : "??";

    if (frame->file)
        return alloc_format("%s at %s:%u", function, text_basename(frame->file), frame->line);
    if (frame->module)
        return alloc_format("%s (%s+0x%" PRIx64 ")", function, frame_module_name(frame),
                            frame->offset);
    return alloc_format("%s%s", function, frame->kind == FRAME_MANAGED ? " [managed]" : "");
}

void tree_add(struct tree *tree, struct catalog *catalog, const struct tree_path *path)
{
    count(tree, path);
    if (path->root)
        tree = descend(tree, catalog_string(catalog, path->root), path);

    /* A file can claim a stack of any depth. */
    size_t depth = path->stack ? MIN(path->stack->count, path->skipped + STACK_MAX_FRAMES) : 0;
    for (size_t i = depth; i > path->skipped; i--) {
        AUTO_FREE char *label = label_frame(&path->stack->frames[i - 1]);
        tree = descend(tree, catalog_string(catalog, label), path);
    }
    descend(tree, catalog_string(catalog, path->leaf), path);
}

static int compare_oddness(const void *left, const void *right)
{
    const struct tree *a = *(struct tree *const *)left, *b = *(struct tree *const *)right;
    int order = COMPARE(b->blamed, a->blamed) ?: COMPARE(a->weight, b->weight);

    return order ?: strcmp(a->label, b->label);
}

void tree_sort(struct tree *tree)
{
    VEC_SORT(&tree->branches, compare_oddness);
    VEC_EACH (branch, &tree->branches)
        tree_sort(*branch);
}

void tree_clear(struct tree *tree)
{
    VEC_EACH (branch, &tree->branches)
        tree_clear(*branch);
    tdestroy(tree->index, free);
    VEC_FREE(&tree->branches);
    VEC_FREE(&tree->ranks);
    tree->index = NULL;
}

static char *name_ranks(const struct tree *tree)
{
    struct text text;

    fputs(tree->ranks.count == 1 ? "rank " : "ranks ", text_begin(&text));
    ranges_print(text.out, tree->ranks.items, tree->ranks.count);
    return text_end(&text);
}

char *tree_name_weight(const struct tree *tree, const char *unit)
{
    if (tree->ranks.count > 0)
        return name_ranks(tree);
    return alloc_format("%zu %s%s", tree->weight, unit, tree->weight == 1 ? "" : "s");
}
// NOLINTEND(misc-no-recursion)
