/* Which threads and tasks have awaited one thing in vain, however often they woke meanwhile. */
#pragma once

#include "judge/wait_graph.h"

/* The longest that any of them has, while the job did no more than tick. */
duration stuck_for(const struct snapshot *snapshot, const struct progress *progress);

/* Whether the thread of that node may run the user's work, and has waited for the patience. */
bool stuck_thread(const struct wait_graph *graph, size_t node);

/* Whether the user's main task, or one that it awaits, has; and no other task has moved. */
bool stuck_tasks(const struct progress *progress, const struct process *process);

/* Whether the thread is only there to run the user's tasks, which then speak for it. */
bool stuck_defers_to_tasks(struct party party);
