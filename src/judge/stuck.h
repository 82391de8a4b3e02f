/* Which threads and tasks have awaited one thing in vain, however often they woke meanwhile. */
#pragma once

#include "judge/party.h"

/* Whether it is a thread that may run the user's work, or a process whose tasks do, and has waited
 * for the patience. */
bool stuck_vertex(const struct wait_graph *graph, size_t vertex);

/* Whether the thread is only there to run the user's tasks, which then speak for it. */
bool stuck_defers_to_tasks(struct party party);
