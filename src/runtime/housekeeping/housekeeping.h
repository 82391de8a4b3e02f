/* Finds a thread in the table of housekeeping, and gives it the duty, role and wait that follow. */
#pragma once

#include "runtime/housekeeping/table.h"
#include "runtime/runtime.h"

#define HOUSEKEEPING_MAX_CALLS 12 /* no row's function is further out */

/* What a runtime's reader tells of one thread. */
struct housekeeping_view {
    const char *runtime;
    const struct frame *calls; /* its managed frames, innermost first */
    size_t count;
    const char *waiting_files; /* the runtime's own means of waiting, or NULL */

    /* The version that a word of release_range.source leads to, in the catalog; or NULL. */
    const char *(*version)(const struct housekeeping_view *view, const char *source);

    /* Whether the variable, as that call sees it, is neither undefined nor 0. True if unreadable.
     */
    bool (*is_set)(const struct housekeeping_view *view, size_t call, const char *name);

    /* Whether the user's code may have used this function or attribute. */
    bool (*may_use)(const struct housekeeping_view *view, const char *name);

    /* A value of chore.only_if, as text that the caller owns. NULL if it cannot be read. */
    char *(*read_value)(const struct housekeeping_view *view, const char *name);
    const void *context;
};

/* Call it from `classify`, for each thread that may be at a chore. */
void housekeeping_classify(const struct inspection *inspection, struct thread *thread,
                           const struct housekeeping_view *view);

/* Takes back what an earlier look gave the thread, before its runtimes classify it anew. */
void housekeeping_forget(struct thread *thread);
