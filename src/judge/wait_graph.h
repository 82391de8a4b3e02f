/* The wait-for graph of a snapshot: which node is which thread or process. */
#pragma once

#include "judge/graph.h"
#include "judge/progress.h"

/* A thread's node has both, a process's has no thread, and the rest have neither. */
struct party {
    const struct process *process;
    const struct thread *thread;
};

struct web {
    const struct snapshot *snapshot;
    const struct progress *progress;
    struct graph graph;
    VEC(struct party) parties; /* by node */
    VEC(struct web_id) processes, threads;
};

struct web_id {
    pid_t id;
    size_t node;
};

/* Builds and solves it. */
void web_build(struct web *web, const struct snapshot *snapshot, const struct progress *progress);
void web_clear(struct web *web);

/* Each gives NO_NODE for one that is not in the job. */
size_t web_process_node(const struct web *web, pid_t pid);
size_t web_thread_node(const struct web *web, pid_t tid);
size_t web_holder_node(const struct web *web, const struct holder *holder);

static inline const struct node *web_node(const struct web *web, size_t node)
{
    return &web->graph.nodes.items[node];
}

struct party web_party(const struct web *web, size_t node);

/* Whether the thread's stirring or deadline says anything of the job. */
bool web_counts(const struct thread *thread);

/* Whether a signal handler can end the wait. libc resumes the others when the handler returns. */
bool web_is_interruptible(const struct wait *wait);
