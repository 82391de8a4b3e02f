/* Which rank of a stalled job is the odd one out. */
#pragma once

#include "judge/party.h"

/* A mark that is the same for the ranks that are in the same place. */
uint64_t odd_rank_place(const struct wait_graph *graph, size_t vertex);

/* Makes one thread of each rank on the chain a culprit: the smallest group first. */
void odd_rank_blame(const struct wait_graph *graph, const vertex_vec *chain, vertex_vec *culprits);
