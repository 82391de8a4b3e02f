/* Where a job's threads spend their time, by several looks in quick succession. */
#pragma once

#include "watch/watched.h"

/* Looks at this depth, which must give stacks, and fills in the places of `snapshot.files`. */
void usual_places_sample(struct watched *watched, enum depth depth);
