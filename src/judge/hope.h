/* How much hope each party has of its own. The graph passes it on to whoever waits for them. */
#pragma once

#include "judge/party.h"

enum hope hope_of_thread(const struct wait_graph *graph, struct party party);
enum hope hope_of_task(const struct task *task);
enum hope hope_of_timer(const struct progress *progress, const struct process *process,
                        const struct timer *timer);

/*
 * Few jobs are quiet when they hang: log lines, heartbeats and polls go on beside the work. This
 * leaves no more than HOPE_SOME to whatever only ticks or is a library's, in a graph that has been
 * solved.
 */
void hope_discount_ticks(struct wait_graph *graph);
