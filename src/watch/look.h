/* One look: bringing a job's snapshot and history up to date. */
#pragma once

#include "watch/watched.h"

/*
 * A routine look becomes a survey a few times per patience. It starts workers, and reaps only
 * those. It gives up on one that is stuck, but can itself block in the kernel.
 */
void look(struct watched *watched, enum depth depth);

/* The first step of any look: sets the time and, if it is not yet known, the user. */
void look_begin(struct watched *watched);
