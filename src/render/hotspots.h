/* Where a profile's time went: by the user's line, and the library call under it. */
#pragma once

#include "render/doing.h"

enum spot_kind {
    SPOT_OWN,     /* a line of the user's */
    SPOT_UNREAD,  /* there is no stack */
    SPOT_OUTSIDE, /* it runs other code, or is the main thread of a program that has no such line */
    SPOT_IDLE,    /* any other wait, as of a pool's or a runtime's threads */
    SPOT_KINDS,
};

struct spot {
    enum spot_kind kind;
    char *where; /* "job.py:12 in load", or the program's name */
    char *call;  /* "json.loads", or why there is no stack; may be empty */
    struct doings doings;
    size_t threads;
    const struct track *last; /* of those */
};

struct hotspots {
    VEC(struct spot *) spots;            /* by kind, and then the commonest first */
    VEC(const struct spot *) of_tallies; /* for each tally of each track, in their order */
    void *index;
};

struct hotspots hotspots_find(const struct profile *profile);
void hotspots_clear(struct hotspots *hotspots);

/* "4 threads: runs 380%, waits for a CPU 20%". The caller owns it. */
char *hotspots_describe(const struct spot *spot, uint64_t rounds, size_t most);

/* A spot's `where`, for an own frame, and its `call`, where that may be NULL. The caller owns both.
 */
char *hotspots_name_line(const struct frame *own);
char *hotspots_name_call(const struct posture *posture, const struct frame *own);
