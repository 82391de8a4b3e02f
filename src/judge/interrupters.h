/* Who in the job could take a thread out of its wait, by a signal or by ending its process. */
#pragma once

#include "judge/party.h"

/* Adds an edge from each thread to those. Every process and thread must have its vertex. */
void interrupters_link(struct wait_graph *graph);
