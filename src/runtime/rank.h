/* The rank that a launcher gave a process, as its environment says. */
#pragma once

#include "runtime/runtime.h"

struct rank_variables {
    const char *rank, *size; /* each with its "=" */
    const char *local_size;  /* how many of them the launcher starts on this node */
};

extern const struct rank_variables rank_torchrun_variables;

/* Sets `rank` and `world_size` from these, unless they are set. */
void rank_read(const struct inspection *inspection, const struct rank_variables *names);

/* The same, from those of mpirun or srun. */
void rank_read_usual(const struct inspection *inspection);

/* Whether the process is a rank, and the snapshot has all the others. */
bool rank_sees_all(const struct inspection *inspection);

/* Whether a launcher inside the job says that it started all `world_size` ranks on this node. */
bool rank_were_all_started_here(const struct inspection *inspection);

/* Whether a launcher says that it has more ranks than this node's. */
bool rank_has_remote_peers(const struct inspection *inspection);
