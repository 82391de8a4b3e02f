/* Which vertex of the wait-for graph is which thread or process, and what its wait is like. */
#pragma once

#include "judge/graph.h"
#include "judge/progress.h"
#include "judge/standing.h"

/* The first vertices of every graph. */
enum {
    VERTEX_JOB,
    VERTEX_OUTSIDE,
    VERTEX_KILLERS,
};

/* A thread's vertex has both, a process's has no thread, and the rest have neither. */
struct party {
    const struct process *process;
    const struct thread *thread;
};

struct wait_graph {
    const struct snapshot *snapshot;
    const struct progress *progress;
    struct graph solved;
    size_t start; /* the vertex on which the job's end depends, or NO_VERTEX */
    const struct process *detached_limiter; /* of those, the one that is due first; or NULL */
    struct standing *standings;             /* by process, or NULL */
    bool has_hidden_process;
    bool discounts_ticks;      /* see hope.h */
    VEC(struct party) parties; /* by vertex */
    VEC(struct vertex_id) processes, threads, tasks, sets;
};

struct vertex_id {
    pid_t id;
    uint64_t task; /* or a set's address, or 0 */
    size_t vertex;
};

int compare_vertex_ids(const void *a, const void *b);

/* Each gives NO_VERTEX for one that is not in the job. */
size_t vertex_of_process(const struct wait_graph *graph, pid_t pid);
size_t vertex_of_thread(const struct wait_graph *graph, pid_t tid);
size_t vertex_of_task(const struct wait_graph *graph, pid_t pid, uint64_t task);
size_t vertex_of_holder(const struct wait_graph *graph, const struct holder *holder);

static inline const struct vertex *vertex_at(const struct wait_graph *graph, size_t vertex)
{
    return &graph->solved.vertices.items[vertex];
}

struct party party_at(const struct wait_graph *graph, size_t vertex);

/* Whether the thread's progress or deadline says anything of the job. */
bool thread_counts(const struct thread *thread);

bool wait_is_event_loop(const struct wait *wait);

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

struct standing standing_of(const struct wait_graph *graph, const struct process *process);

/* Whether a collective that it has launched on its GPU cannot end until some peer acts. */
bool is_held_by_peers(const struct wait_graph *graph, const struct process *process);

/* Whether the thread waits for other ranks, by itself or through its GPU. */
bool waits_for_ranks(const struct wait_graph *graph, struct party party);
