/* The wait-for graph of a snapshot. */
#pragma once

#include "judge/party.h"

/* Builds and solves it. */
void wait_graph_build(struct wait_graph *graph, const struct snapshot *snapshot,
                      const struct progress *progress);

/* Solves it again for a job that only ticks: see hope.h. */
void wait_graph_discount_ticks(struct wait_graph *graph);

/* Does that if the job has stalled, and its chain shows no hang as it stands. */
void wait_graph_settle(struct wait_graph *graph);

void wait_graph_clear(struct wait_graph *graph);
