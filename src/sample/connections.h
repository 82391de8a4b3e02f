/* The TCP connections that a job has open, so that its other nodes' waits can be followed here. */
#pragma once

#include "model/snapshot.h"

/* Sets each process's `connections`. MPI ranks get none, as their waits name each other. */
void connections_sample(struct snapshot *snapshot);
