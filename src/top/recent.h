/* Where each of a job's threads has been in the last seconds, from a stream of samples. */
#pragma once

#include "render/doing.h"

#define RECENT_LENGTH (20 * SECOND)

/* A line of the user's and the call under it; or with no such line, just a function. */
struct site {
    const char *where, *call; /* in the catalog; `where` may be NULL */
};

/* A thread was found alike all this time. */
struct stint {
    struct posture posture;
    struct site site;
    duration begin, end;
};

struct trail {
    struct sampled_thread thread;
    const char *stem;         /* in the catalog: its name without numbers, as a pool's share it */
    const char *entry;        /* in the catalog: the function that it was started in, or NULL */
    VEC(struct stint) stints; /* by time, and never empty */
    enum {
        TRAIL_FRESH,   /* it has had a sample since the last advance */
        TRAIL_DOUBTED, /* which may have been its last */
        TRAIL_STILL,
    } state;
};

struct recent {
    struct catalog *catalog;  /* borrowed: that of the samples */
    VEC(struct trail) trails; /* by tid */
    duration checked_at;      /* for whether all its threads are still there */
    bool has_changed;
};

void recent_add(struct recent *recent, const struct sample *sample);

/*
 * Each thread's last sample holds until `now`. Forgets what is then too old, and the threads that
 * have gone. False if the shares are as they were after the last call.
 */
bool recent_advance(struct recent *recent, duration now);

void recent_clear(struct recent *recent);
