/* The last line of a sweep's snapshots, by which a node says which jobs it has no process of. */
#pragma once

#include "sweep/visit.h"

/*
 * A login to one component of a job is a login to the whole, so this adds the leaders to the node's
 * `guests`. False if the scheduler did not answer.
 */
bool census_complete_guests(struct visits *visits);

/* Prints nothing unless the sweep knows every job of the node. */
void census_print(const struct visits *visits);
