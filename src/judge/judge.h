/* The source of every verdict and confidence. It reads only its arguments. */
#pragma once

#include "model/policy.h"
#include "model/snapshot.h"

/* What is known of a job on one node. */
struct node_state {
    const struct snapshot *snapshot; /* with the history; see history.h for its threads' states */

    /* Or NULL. It stands if the snapshot lacks the waits, as a report or a look at counters does.
     */
    const struct judgement *earlier;
};

/*
 * Judges one job, from one node or more. The caller clears the result. With several nodes, its
 * findings list no threads, as ids mean nothing off their node.
 */
struct judgement judge(const struct node_state *nodes, size_t count, const struct policy *policy);
