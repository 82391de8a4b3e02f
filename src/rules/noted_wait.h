/* A thread's wait as its notes have it. The one that was read stays beside it. */
#pragma once

#include "model/snapshot.h"

/* Sets `noted_wait` of each of the process's threads, and its own `noted_limit_at`. */
void noted_wait_update(const struct snapshot *snapshot, struct process *process);
