/*
 * How far each node's clock is from this host's. One snapshot cannot tell a slow clock from an old
 * answer, but two can: only a live node's time advances as fast as its answers arrive.
 */
#pragma once

#include "base/labels.h"
#include "model/snapshot.h"

/* The latest snapshot from a host. Times are since the epoch; 0: there was none. */
struct answer {
    duration taken_at;   /* by its clock */
    duration arrived_at; /* by this host's */
    duration meant_at;   /* `taken_at`, as it is believed to be by this host's */
};

struct clock {
    struct answer latest, earlier; /* of this run, and of those before */
};

/* All zeroes is an empty one. */
struct clocks {
    struct labels hosts;
    VEC(struct clock) of; /* by the host's index */
};

/* Call it as each snapshot arrives. */
void clocks_note(struct clocks *clocks, const struct snapshot *snapshot);

/* What earlier runs have learnt. A file that is missing or damaged only has to be learnt again. */
void clocks_load(struct clocks *clocks, const char *directory);

/* Once all have been noted, and anything loaded. */
void clocks_compare(struct clocks *clocks);

/* Then puts the time of one that was noted on this host's clock. */
void clocks_correct(struct clocks *clocks, struct snapshot *snapshot);

/* False with errno. */
bool clocks_save(const struct clocks *clocks, const char *directory);
void clocks_clear(struct clocks *clocks);
