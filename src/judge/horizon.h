/* Clocks expire, and the outside does not: how much longer each keeps a job from being ended. */
#pragma once

#include "judge/cause.h"

#define HORIZON_NEVER DURATION_MAX

/*
 * For a chain that only clocks hold back: 0 once they have all run out. HORIZON_NEVER if a turn
 * that was not seen could have looked outside.
 */
duration horizon_left(const struct wait_graph *graph);

/* Marks, by vertex, the threads whose turns must be followed for that. */
void horizon_mark_unproved(const struct wait_graph *graph, bool *is_wanted);

/* A thread or process of the user's, beside the cause, that may be a watchdog; or no party. */
struct party horizon_find_watchdog(const struct wait_graph *graph, const struct cause *cause);
