/* Why a vertex of the wait-for graph cannot move: the kind of hang, and the threads to blame. */
#pragma once

#include "judge/party.h"
#include "model/judgement.h"

struct cause {
    enum finding_kind kind;
    vertex_vec chain;    /* the threads that the vertex depends on, nearest first */
    vertex_vec culprits; /* some of those; the one to look at comes first */
    size_t straggler;    /* the thread that holds up the first of a stall's ranks; or NO_VERTEX */
};

/* `start` must depend on at least one thread. Behind ticks, there is no culprit unless one is
 * stuck. */
struct cause cause_find(const struct wait_graph *graph, size_t start);
void cause_clear(struct cause *cause);

bool cause_is_of_ranks(const struct cause *cause);

/* Whether the thread is in a deadlock, or waits for an abandoned lock. */
bool cause_is_deadlocked(const struct wait_graph *graph, size_t vertex);

/* The holder by which the thread's wait leads round a cycle, or NULL. */
const struct holder *cause_holder_in_cycle(const struct wait_graph *graph, size_t vertex);

/* The first process on the chain that is trying to exit, or NULL. */
const struct process *cause_exiting_process(const struct wait_graph *graph,
                                            const struct cause *cause);
