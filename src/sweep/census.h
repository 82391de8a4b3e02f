/* The last line of a sweep's snapshots, by which a node says which jobs it has no process of. */
#pragma once

#include "sweep/visit.h"

/* Prints nothing unless the sweep knows every job of the node. */
void census_print(const struct visits *visits);
