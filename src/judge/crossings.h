/* The waits that lead off a node: for a launcher's tasks, for ranks, and for TCP peers. */
#pragma once

#include "model/snapshot.h"

/* In a joined snapshot, makes each that leads to the job's own processes a wait for them. */
void crossings_resolve(struct snapshot *whole);
