#include "base/labels.h"

#include <ctype.h>
#include <limits.h>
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

bool labels_have(const struct labels *labels, const char *name)
{
    return tfind(&(struct label){ name, 0 }, &labels->tree, compare_labels);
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
    AUTO_VEC VEC(struct parts) all = { 0 };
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
    return text_end(&text);
}

/* "node[01-17,20].example" */
static bool unfold_group(struct labels *labels, const char *group, size_t *left)
{
    const char *open = strchr(group, '['), *close = strchr(open, ']');

    for (const char *at = open; at != close;) {
        size_t digits = strspn(++at, "0123456789");
        char *end;
        unsigned long long first = strtoull(at, &end, 10);
        unsigned long long last = *end == '-' ? strtoull(end + 1, &end, 10) : first;

        if (digits == 0 || digits > MAX_DIGITS || last - first >= *left ||
            (*end != ',' && end != close))
            return false;
        for (*left -= last - first + 1; first <= last; first++) {
            AUTO_FREE char *name = alloc_format("%.*s%0*llu%s", (int)(open - group), group,
                                                (int)digits, first, close + 1);
            labels_add(labels, name);
        }
        at = end;
    }
    return true;
}

bool labels_unfold(struct labels *labels, const char *list, size_t most)
{
    for (const char *end; *list; list = end + (*end == ',')) {
        const char *open = list + strcspn(list, ",["),
                   *close = *open == '[' ? strchr(open, ']') : open;

        if (!close || most == 0)
            return false;
        end = close + strcspn(close, ",");
        if ((open - list) + (end - close) > HOST_NAME_MAX)
            return false;

        AUTO_FREE char *group = alloc_format("%.*s", (int)(end - list), list);
        if (open == close) {
            labels_add(labels, group);
            most--;
        } else if (!unfold_group(labels, group, &most)) {
            return false;
        }
    }
    return true;
}
