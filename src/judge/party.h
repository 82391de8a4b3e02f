/* Which node of the wait-for graph is which thread or process, and what its wait is like. */
#pragma once

#include "judge/graph.h"
#include "judge/progress.h"

/* The first nodes of every graph. */
enum {
    NODE_JOB,
    NODE_OUTSIDE,
    NODE_KILLERS,
};

/* A thread's node has both, a process's has no thread, and the rest have neither. */
struct party {
    const struct process *process;
    const struct thread *thread;
};

struct wait_graph {
    const struct snapshot *snapshot;
    const struct progress *progress;
    struct graph solved;
    size_t start; /* the node on which the job's end depends, or NO_NODE */
    const struct process *detached_limiter; /* of those, the one that is due first; or NULL */
    bool has_hidden_process;
    bool discounts_ticks;      /* see hope.h */
    VEC(struct party) parties; /* by node */
    VEC(struct node_id) processes, threads, tasks, sets;
};

struct node_id {
    pid_t id;
    uint64_t task; /* or a set's address, or 0 */
    size_t node;
};

int compare_node_ids(const void *a, const void *b);

/* Each gives NO_NODE for one that is not in the job. */
size_t node_of_process(const struct wait_graph *graph, pid_t pid);
size_t node_of_thread(const struct wait_graph *graph, pid_t tid);
size_t node_of_task(const struct wait_graph *graph, pid_t pid, uint64_t task);
size_t node_of_holder(const struct wait_graph *graph, const struct holder *holder);

static inline const struct node *node_at(const struct wait_graph *graph, size_t node)
{
    return &graph->solved.nodes.items[node];
}

struct party party_at(const struct wait_graph *graph, size_t node);

/* Whether the thread's progress or deadline says anything of the job. */
bool thread_counts(const struct thread *thread);

/* Whether a signal handler that returns ends the wait. libc resumes the others. */
bool wait_is_interruptible(const struct wait *wait);

/* Whether its program may be written to be woken by a signal from another part of the job. */
bool may_await_signal(struct party party);

/* Whether nobody but the holders can end the thread's wait. */
bool wait_is_owned(struct party party);

/* Whether the death of another process of the job could end it. */
bool waits_for_other_process(struct party party);

/* Whether what the thread waits for was most likely to come from a worker that has died. */
bool waits_for_lost_child(struct party party);
