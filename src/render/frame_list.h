/* The distinct frames of a profile, numbered, for the formats that list each once. */
#pragma once

#include "base/vec.h"
#include "model/stack.h"

struct listed_frame {
    char *name;       /* its function, or "[libc.so.6]" */
    const char *file; /* or NULL */
    unsigned line;    /* 0 in a library's machine code, whose functions are not split by line */
    bool is_own;
};

/* All zeroes is an empty one. */
struct frame_list {
    VEC(struct listed_frame) frames;
    void *index;
};

/* The frame's strings must all be of one catalog, which must outlive the list. */
size_t frame_list_add(struct frame_list *list, const struct frame *frame);

/* For what is no frame, such as a state: adds "[words]", whether or not it is there. */
size_t frame_list_add_mark(struct frame_list *list, const char *words);

void frame_list_clear(struct frame_list *list);
