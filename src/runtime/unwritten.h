/*
 * Output that a process would lose if it ended now. Each runtime tells of the buffers that it
 * knows. A file that is open for writing, and of which none tells, may have any.
 */
#pragma once

#include "runtime/runtime.h"

#define NO_DESCRIPTOR (-1)

struct unwritten {
    const struct inspection *inspection;
    pid_vec flushed; /* descriptors that have an empty buffer */
    char *doubt;     /* the first reason to think that something is held; or NULL */
};

void unwritten_note_buffer(struct unwritten *unwritten, int fd, bool is_empty);

/* `what` holds buffers that could not be read. */
void unwritten_note_unread(struct unwritten *unwritten, const char *what);

/* For objects that only their classes give away. */
struct object_search {
    const uint64_t *keys;
    size_t count;
    uint64_t mask; /* the bits of a word that are compared with them */
    void (*visit)(struct unwritten *unwritten, uint64_t address, size_t key, void *context);
    void *context;
};

/* Visits each such word of the process's private memory. */
void unwritten_search(struct unwritten *unwritten, const struct object_search *wanted);

/* Once all have told: a clause in the catalog, or NULL if nothing would be lost. It clears. */
const char *unwritten_conclude(struct unwritten *unwritten);
