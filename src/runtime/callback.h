/*
 * Whether a library's thread holds a function of the user's, which it may call. Such a call lasts
 * microseconds, so stacks do not show it. A chance pointer only leaves a hang `possible`.
 */
#pragma once

#include "runtime/runtime.h"

struct callback_search {
    const struct inspection *inspection;
    VEC(uint64_t) objects; /* nearest first */
    size_t limit;
    unsigned hop;   /* how far the object that is being visited is from the thread */
    uint64_t *seen; /* a hash table of them */
};

struct callback_reader {
    unsigned hops;

    /* Adds what the thread itself refers to. */
    void (*start)(struct callback_search *search, const struct thread *thread);

    /* The name, in the catalog, if it is the user's function. Or else adds what it refers to. */
    const char *(*visit)(struct callback_search *search, uint64_t object);
};

/* For `classify`: where frames are read, sets the `callback` of the threads that could be clocks.
 */
void callback_find(const struct inspection *inspection, const struct callback_reader *reader);

/* The address may be anything. */
void callback_add(struct callback_search *search, uint64_t address);
void callback_add_words(struct callback_search *search, uint64_t address, uint64_t count);
