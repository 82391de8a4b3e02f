#include "render/frame_list.h"

#include <search.h>

#include "base/alloc.h"
#include "model/own_code.h"
#include "render/describe.h"

struct numbered_frame {
    struct frame frame;
    size_t number;
};

static int compare_entries(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;

    return COMPARE((uintptr_t)a->function, (uintptr_t)b->function) ?: COMPARE(a->line, b->line)
               ?: COMPARE((uintptr_t)a->file, (uintptr_t)b->file)
               ?: COMPARE((uintptr_t)a->module, (uintptr_t)b->module) ?: COMPARE(a->kind, b->kind)
               ?: COMPARE(a->in_runtime, b->in_runtime) ?: COMPARE(a->is_installed, b->is_installed);
}

size_t frame_list_add_mark(struct frame_list *list, const char *words)
{
    VEC_PUSH(&list->frames, (struct listed_frame){ .name = alloc_format("[%s]", words) });
    return list->frames.count - 1;
}

// NOLINTNEXTLINE(misc-no-recursion): once, for the same frame without its line
size_t frame_list_add(struct frame_list *list, const struct frame *frame)
{
    struct numbered_frame *const *known = tfind(frame, &list->index, compare_entries);
    if (known)
        return (*known)->number;

    struct numbered_frame *entry = alloc_zeroed(1, sizeof *entry);
    bool is_own = frame_is_own(frame);

    entry->frame = *frame;
    if (frame->line && !is_own && frame->kind != FRAME_MANAGED) {
        struct frame whole = *frame;

        whole.line = 0;
        entry->number = frame_list_add(list, &whole);
    } else {
        entry->number = list->frames.count;
        VEC_PUSH(&list->frames, (struct listed_frame){ describe_function(frame), frame->file,
                                                       frame->line, is_own });
    }
    alloc_checked(tsearch(entry, &list->index, compare_entries));
    return entry->number;
}

void frame_list_clear(struct frame_list *list)
{
    VEC_EACH (frame, &list->frames)
        free(frame->name);
    VEC_FREE(&list->frames);
    tdestroy(list->index, free);
}
