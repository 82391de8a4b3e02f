/* The rank that a launcher gave a process, as its environment says. */
#pragma once

#include "runtime/runtime.h"

struct rank_variables {
    const char *rank, *size; /* each with its "=" */
};

/* Sets `rank` and `world_size` from these, unless they are set. */
void rank_read(const struct inspection *inspection, const struct rank_variables *names);

/* The same, from those of mpirun or srun. */
void rank_read_usual(const struct inspection *inspection);

/* Whether the process is a rank, and the snapshot has all the others. */
bool rank_sees_all(const struct inspection *inspection);
