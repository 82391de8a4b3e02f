#include "base/labels.h"

#include <ctype.h>
#include <search.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_DIGITS 18

struct label {
    const char *name;
    size_t index;
};

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct label *)a)->name, ((const struct label *)b)->name);
}

size_t labels_add(struct labels *labels, const char *name)
{
    struct label *const *known = tfind(&(struct label){ name, 0 }, &labels->tree, compare_labels);
    if (known)
        return (*known)->index;

    struct label *entry = alloc_zeroed(1, sizeof *entry);
    entry->index = labels->names.count;
    entry->name = *VEC_PUSH(&labels->names, alloc_string(name));
    alloc_checked(tsearch(entry, &labels->tree, compare_labels));
    return entry->index;
}

void labels_clear(struct labels *labels)
{
    tdestroy(labels->tree, free);
    labels->tree = NULL;
    string_vec_clear(&labels->names);
}

/* A name, split around the number that varies. */
struct parts {
    const char *name, *suffix;
    int prefix, digits;
    unsigned long long number;
};

/* In "node07.rack2.example" the host's own number is the last before the first dot. */
static struct parts split(const char *name, enum label_style style)
{
    size_t end = style == LABELS_AS_HOSTS && !isdigit((unsigned char)*name) ? strcspn(name, ".")
                                                                            : strlen(name);

    while (end > 0 && !isdigit((unsigned char)name[end - 1]))
        end--;

    size_t start = end;
    while (start > 0 && end - start < MAX_DIGITS && isdigit((unsigned char)name[start - 1]))
        start--;
    return (struct parts){ name, name + end, (int)start, (int)(end - start),
                           strtoull(name + start, NULL, 10) };
}

static int compare_affixes(const struct parts *a, const struct parts *b)
{
    int shorter = a->prefix < b->prefix ? a->prefix : b->prefix;

    return memcmp(a->name, b->name, (size_t)shorter) ?: COMPARE(a->prefix, b->prefix)
           ?: strcmp(a->suffix, b->suffix) ?: COMPARE(a->digits == 0, b->digits == 0);
}

static int compare_parts(const void *left, const void *right)
{
    const struct parts *a = left, *b = right;
    return compare_affixes(a, b) ?: COMPARE(a->digits, b->digits) ?: COMPARE(a->number, b->number);
}

static bool follows(const struct parts *a, const struct parts *b)
{
    return b->number == a->number + 1 &&
           (a->digits == b->digits || (a->name[a->prefix] != '0' && b->name[b->prefix] != '0'));
}

static void print_group(FILE *out, const struct parts *first, const struct parts *end,
                        enum label_style style)
{
    bool bracketed = style == LABELS_AS_HOSTS && end - first > 1;

    fprintf(out, "%.*s%s", first->prefix, first->name, bracketed ? "[" : "");
    for (const struct parts *from = first, *to = first; from < end; from = ++to) {
        while (to + 1 < end && follows(to, to + 1))
            to++;
        fprintf(out, "%s%.*s", from > first ? "," : "", from->digits, from->name + from->prefix);
        if (to > from)
            fprintf(out, "-%.*s", to->digits, to->name + to->prefix);
    }
    fprintf(out, "%s%s", bracketed ? "]" : "", first->suffix);
}

char *labels_fold(const struct labels *labels, enum label_style style)
{
    VEC(struct parts) all = { 0 };
    struct text text;

    VEC_EACH (name, &labels->names)
        VEC_PUSH(&all, split(*name, style));
    VEC_SORT(&all, compare_parts);

    text_begin(&text);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && compare_affixes(&all.items[first], &all.items[end]) == 0)
            end++;
        if (first > 0)
            fputc(style == LABELS_AS_HOSTS ? ',' : ' ', text.out);
        print_group(text.out, all.items + first, all.items + end, style);
    }
    VEC_FREE(&all);
    return text_end(&text);
}
