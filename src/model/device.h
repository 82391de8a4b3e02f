/* What is seen of GPUs, and of the libraries by which they exchange data. Nothing here is one
 * vendor's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/duration.h"
#include "base/vec.h"

#define DEVICE_UNREAD (-1)

/* One reading of a GPU, on behalf of one process. Each number may be DEVICE_UNREAD. */
struct device {
    const char *id, *name; /* in the catalog: its UUID, and its model */
    int index;
    int watts;

    /* Per cent of the time for which */
    int kernel_time; /* any kernel ran; even one that only waits counts */
    int own_time;    /* one of this process's ran; 0 if it is known that none did */
    int memory_time; /* its memory was read or written */

    /* Per cent of its capacity, which only newer GPUs tell. */
    int cores;
    int arithmetic; /* the most of any floating-point or tensor unit */

    bool is_shared; /* a process outside the job uses it too */

    /* Only in a report's list. */
    const char *host; /* in the catalog; NULL unless the job spans nodes */
    duration age;     /* of the reading */
};
typedef VEC(struct device) device_vec;

struct device_use {
    bool is_open;     /* the process has a GPU's driver loaded, and a device open */
    duration read_at; /* on the watch's clock: when the latest query that has ended began; or 0 */
    device_vec list;  /* what that said of the GPUs that the process may use; none if it failed */

    /* What the worker leaves for the next one. */
    uint64_t work_mark; /* changes while the process's work moves on */
    int ranks_seen;     /* its `world_size`, when the job last had that many ranks on this node */
    VEC(uint64_t) registry; /* where in its memory the communicators are */
};

enum collective {
    COLLECTIVE_BROADCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_KINDS,
};

/* One rank's view of a group that runs collectives on GPUs. It counts launches, not completions. */
struct communicator {
    uint64_t id; /* the same in all its ranks */
    int rank, size;
    uint64_t launched[COLLECTIVE_KINDS];
    uint64_t operations; /* of all kinds, with sends and receives */
};
typedef VEC(struct communicator) communicator_vec;
