/*
 * Finding a hang in a job that is never quiet, because log lines, heartbeats or polls go on beside
 * the work. It takes a thread or task that is stuck, and nothing on the chain that does more than
 * tick.
 */
#pragma once

#include "judge/cause.h"

/* Whether the job has done no more than tick for `least`, and was not simply quiet meanwhile. */
bool ticks_may_hide_hang(const struct snapshot *snapshot, const struct progress *progress,
                         duration least);

/*
 * Solves the graph again, with no more than HOPE_SOME from whatever only ticks. The cause has no
 * culprits if the work goes on, or nothing on the chain is stuck.
 */
struct cause ticks_find_cause(struct wait_graph *graph);
