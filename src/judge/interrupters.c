#include "judge/interrupters.h"

#include <sys/param.h>

#include "judge/way_out.h"
#include "model/noted.h"
#include "model/signals.h"

/* A watchdog that is armed just before a step may come to rest a little after that step does. */
#define ARMING_TIME SECOND

/* A vertex that passes on no more than the hope of an interruption. */
static size_t add_killer(struct wait_graph *graph, size_t actor)
{
    size_t killer = graph_add(&graph->solved, HOPE_NONE, NEED_KILLER);

    graph_link(&graph->solved, killer, actor, BOND_KILL);
    return killer;
}

static void link_threads_to(struct wait_graph *graph, const struct process *process, size_t to,
                            enum bond bond)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->state != THREAD_ZOMBIE &&
            (bond == BOND_KILL || wait_is_interruptible(thread_wait(thread))))
            graph_link(&graph->solved, vertex_of_thread(graph, thread->tid), to, bond);
    }
}

/*
 * Any other process could send a signal that this one handles, even a request to end. Each call
 * links those on one side of it in the list, by a chain of vertices, so that the edges stay few.
 */
static void link_senders(struct wait_graph *graph, bool backwards)
{
    const struct snapshot *snapshot = graph->snapshot;
    size_t passed = graph_add(&graph->solved, HOPE_NONE, NEED_KILLER);

    VEC_EACH (next, &snapshot->processes) {
        const struct process *first = snapshot->processes.items;
        const struct process *process =
            backwards ? first + (snapshot->processes.count - 1) - (next - first) : next;

        if (process_own_signals(process))
            link_threads_to(graph, process, passed, BOND_KILL);
        passed = add_killer(graph, passed);
        if (!process_only_waits(process))
            graph_link(&graph->solved, passed, vertex_of_process(graph, process->pid), BOND_KILL);
    }
}

/* So could one of the application's own threads, as a watchdog that polls does. */
static void link_own_senders(struct wait_graph *graph, const struct process *process)
{
    if (!process_own_signals(process))
        return;

    size_t senders = graph_add(&graph->solved, HOPE_NONE, NEED_KILLER);
    VEC_EACH (thread, &process->threads) {
        if (thread_role(thread) == ROLE_APPLICATION)
            graph_link(&graph->solved, senders, vertex_of_thread(graph, thread->tid), BOND_KILL);
    }
    link_threads_to(graph, process, senders, BOND_KILL);
}

/* One that only waits sends nothing, but its exit signals its parent, and may its children. */
static void link_parent(struct wait_graph *graph, const struct process *child)
{
    const struct process *parent = snapshot_process(graph->snapshot, child->ppid);
    size_t vertex = vertex_of_process(graph, child->pid);

    if (parent && process_only_waits(parent))
        link_threads_to(graph, child, add_killer(graph, vertex_of_process(graph, parent->pid)),
                        BOND_KILL);
    if (!process_only_waits(child) || !parent)
        return;
    if (process_caught_signals(parent) & SIGNAL_BIT(SIGCHLD))
        link_threads_to(graph, parent, vertex, BOND_REMOTE);
    if (process_own_signals(parent) & SIGNAL_BIT(SIGCHLD))
        link_threads_to(graph, parent, add_killer(graph, vertex), BOND_KILL);
}

/* Of the threads that are soon to wake, the one that has done nothing for longest. */
static const struct thread *find_watchdog(const struct wait_graph *graph,
                                          const struct process *process)
{
    const struct thread *watchdog = NULL;

    VEC_EACH (thread, &process->threads) {
        if (thread_counts(thread) && way_out_wakes_soon(graph, thread) &&
            (!watchdog || thread->history.progressed_at < watchdog->history.progressed_at))
            watchdog = thread;
    }
    return watchdog;
}

/* A thread that retries its wait wakes again and again, but takes no new step. */
static duration began_wait_at(const struct thread *thread)
{
    const struct thread_history *history = &thread->history;

    return thread_wait(thread)->deadline == DEADLINE_RETRY
               ? MAX(history->stay.since, history->progressed_at)
               : history->woke_at;
}

/*
 * A thread's deadline may be a limit on another's step, which it enforces by exit(), exec() or
 * pthread_cancel(). One that has since woken and gone on, as a heartbeat does, is no such limit.
 */
static void link_watchdog(struct wait_graph *graph, const struct process *process)
{
    const struct thread *watchdog = find_watchdog(graph, process);
    if (!watchdog)
        return;

    size_t killer = add_killer(graph, vertex_of_thread(graph, watchdog->tid));
    VEC_EACH (thread, &process->threads) {
        if (thread->state != THREAD_ZOMBIE &&
            watchdog->history.progressed_at <= began_wait_at(thread) + ARMING_TIME)
            graph_link(&graph->solved, vertex_of_thread(graph, thread->tid), killer, BOND_KILL);
    }
}

void interrupters_link(struct wait_graph *graph)
{
    VEC_EACH (process, &graph->snapshot->processes) {
        link_parent(graph, process);
        link_watchdog(graph, process);
        link_own_senders(graph, process);
    }
    link_senders(graph, false);
    link_senders(graph, true);
}
