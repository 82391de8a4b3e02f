/* Workers that have left a job's process tree as daemons, but are still connected to it. */
#pragma once

#include "job/job.h"

/*
 * Replaces the job's `peers` with the processes at the other ends of its sockets that have the
 * root's user and are no older than the root.
 */
void peers_find(struct job *job);
