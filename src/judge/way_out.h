/*
 * What could move a thread, other than those that it waits for. A finding is `likely` or `certain`
 * only if every one of these is closed on the whole chain.
 */
#pragma once

#include "judge/party.h"

/* Where several are open, the first counts. */
enum way_out {
    WAY_CLOSED,

    /* The wait itself may end. */
    WAY_UNREAD,
    WAY_GIVE_UP,
    WAY_TICKS,
    WAY_OTHER_NODES,
    WAY_OUTSIDE,
    WAY_DEVICE,
    WAY_UNSEEN_MESSAGES,
    WAY_HIDDEN_CHILD,

    /* The wait cannot end, but the thread can be taken out of it. */
    WAY_LIMIT,
    WAY_CONTINUE,
    WAY_SIGNAL,
    WAY_TIMER,

    /* Only the passing of time could end it. These close at the horizon. */
    WAY_UNREAD_TIMEOUT,
    WAY_CLOCK,
    WAYS_OUT,
};

bool way_out_is_open(const struct wait_graph *graph, struct party party, enum way_out way);
enum way_out way_out_of(const struct wait_graph *graph, struct party party);
enum hope way_out_hope(enum way_out way);

/* The process whose time limit on this one is due soon enough to count, or NULL. */
const struct process *way_out_limiter(const struct wait_graph *graph,
                                      const struct process *process);

/* Sets `due` to the time left, if a limit on this thread or its wait counts. */
bool way_out_limit_due(const struct wait_graph *graph, struct party party, duration *due);

/* Whether it has a deadline, which may be due soon enough to count as a limit. */
bool way_out_wakes_soon(const struct wait_graph *graph, const struct thread *thread);

/* Those that the application chose to catch, and that anyone may send it at any time. */
uint64_t way_out_signals(const struct process *process);
