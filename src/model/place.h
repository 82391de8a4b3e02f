/* A place in the user's own code. */
#pragma once

#include "base/vec.h"
#include "model/stack.h"

/* It owns its strings. NULL or 0: not known. */
struct place {
    pid_t tid;  /* for a task that is on no thread, its process's id */
    char *task; /* the name of the task that is there, if it is one */
    char *function, *file;
    unsigned line;
    char *source;    /* that line's text */
    bool is_private; /* not everyone can read its file */
};
typedef VEC(struct place) place_vec;

/* `task` may be NULL. */
struct place place_of_frame(const struct frame *frame, pid_t tid, const char *task);

/* The frame borrows the strings. */
struct frame place_as_frame(const struct place *place);

struct place place_copy(const struct place *place);
bool place_is_at(const struct place *place, const struct frame *frame);

/* Its line's text, or NULL if that is not known or is not for these readers. */
const char *place_quote(const struct place *place, bool is_for_others);

/* "job.c:12 in transfer". The caller owns it. */
char *place_describe(const struct place *place);

void place_clear(struct place *place);
void place_vec_clear(place_vec *places);
