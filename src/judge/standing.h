/* Where each rank stands among its peers, by the collectives that each has launched on its GPU. */
#pragma once

#include "model/snapshot.h"

struct standing {
    /* The first of its launches that some peer has not matched; a `number` of 0 if there is none.
     */
    enum collective kind;
    uint64_t number;

    bool is_behind; /* some peer has launched one that it has not */
    int lost_peer;  /* a rank of one of its communicators that is nowhere to be seen; or NO_RANK */
    bool has_stranger; /* that peer is none of the job's ranks, as they are all there */
};

/* By process. The caller frees it. NULL if none has a communicator. */
struct standing *standing_find_all(const struct snapshot *snapshot);

/* Whether it is one of several ranks that use GPUs. */
bool standing_has_peers(const struct process *process);

/*
 * PyTorch's watchdog aborts a stalled collective after 10 minutes, and takes the evidence with it.
 * This is the patience within which such a stall is to be told of: `patience`, or less.
 */
duration standing_patience(const struct snapshot *snapshot, duration patience);
