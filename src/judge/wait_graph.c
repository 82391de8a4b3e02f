#include "judge/wait_graph.h"

#include <sys/param.h>

#include "judge/hope.h"
#include "judge/interrupters.h"
#include "model/noted.h"

static size_t add_party(struct wait_graph *graph, struct party party, enum hope hope)
{
    VEC_PUSH(&graph->parties, party);
    return graph_add(&graph->solved, hope, NEED_ANY);
}

static void add_process(struct wait_graph *graph, const struct process *process)
{
    size_t vertex = add_party(graph, (struct party){ process, NULL }, HOPE_NONE);

    VEC_PUSH(&graph->processes, (struct vertex_id){ process->pid, 0, vertex });
    if (!process_only_waits(process))
        graph_link(&graph->solved, VERTEX_JOB, vertex, BOND_REMOTE);
    VEC_EACH (thread, &process->threads) {
        struct party party = { process, thread };
        size_t member = add_party(graph, party, hope_of_thread(graph, party));

        VEC_PUSH(&graph->threads, (struct vertex_id){ thread->tid, 0, member });

        /* A runtime's thread that is awake may be passing on a child's exit or a timer. */
        bool is_linked = thread_counts(thread) || thread_does_chores(thread);
        if (!is_linked && !process_does_chores(process) &&
            ((thread->sample.state == 'R' && !thread_spins(thread)) ||
             progress_has_worked(graph->progress, thread)))
            graph->solved.vertices.items[vertex].own_hope = HOPE_ALIVE;

        /* Even if all its threads are the runtime's own, one must stand for the process. */
        if ((is_linked || thread->tid == process->sample.live_tid) &&
            thread->state != THREAD_ZOMBIE)
            graph_link(&graph->solved, vertex, member, BOND_OWNED);
    }
}

static void link_holder(struct wait_graph *graph, size_t from, const struct holder *holder)
{
    size_t to = vertex_of_holder(graph, holder);
    const struct process *process = party_at(graph, to).process;

    /* What a relay passes on may come from its children, or from outside. */
    if (holder->by_channel && process && process_disregards(process, DISREGARD(STREAMS))) {
        graph_link(&graph->solved, from, to, BOND_REMOTE);
        to = NO_VERTEX;
    }

    /* One that has vanished since the wait was read is as unknown as one outside the job. */
    graph_link(&graph->solved, from, to == NO_VERTEX ? VERTEX_OUTSIDE : to,
               holder->kind == HOLDER_SHARER ? BOND_SHARED : BOND_OWNED);
}

/* With several groups, the thread needs all of them, and each needs any of its holders. */
static void link_groups(struct wait_graph *graph, size_t vertex, const holder_vec *holders,
                        unsigned last_group)
{
    size_t all = graph_add(&graph->solved, HOPE_NONE, NEED_ALL);

    for (unsigned group = 0; group <= last_group; group++)
        graph_add(&graph->solved, HOPE_NONE, NEED_ANY);
    graph_link(&graph->solved, vertex, all, BOND_OWNED);
    VEC_EACH (holder, holders) {
        size_t group = holder->set ? vertex : all + 1 + holder->group;

        if (vertex_at(graph, group)->edges.count == 0)
            graph_link(&graph->solved, all, group, BOND_OWNED);
        link_holder(graph, group, holder);
    }
}

static void link_holders(struct wait_graph *graph, size_t vertex, const holder_vec *holders)
{
    unsigned last_group = 0;

    VEC_EACH (holder, holders) {
        if (holder->kind == HOLDER_ANYONE)
            graph_link(&graph->solved, vertex, VERTEX_JOB, BOND_REMOTE);
        if (!holder->set)
            last_group = MAX(last_group, holder->group);
    }
    if (last_group > 0) {
        link_groups(graph, vertex, holders, last_group);
        return;
    }
    VEC_EACH (holder, holders) {
        if (holder->kind != HOLDER_ANYONE)
            link_holder(graph, vertex, holder);
    }
}

static int compare_sets(const void *a, const void *b)
{
    return COMPARE((uintptr_t) * (const void *const *)a, (uintptr_t) * (const void *const *)b);
}

static void list_sets(holder_set_vec *sets, const struct wait *wait)
{
    VEC_EACH (holder, &wait->holders) {
        if (holder->set)
            VEC_PUSH(sets, holder->set);
    }
}

/* A set is one vertex, so that many waiters and many holders make few edges. */
static void add_sets(struct wait_graph *graph)
{
    holder_set_vec sets = { 0 };

    VEC_EACH (process, &graph->snapshot->processes) {
        VEC_EACH (thread, &process->threads)
            list_sets(&sets, thread_wait(thread));
        VEC_EACH (task, &process->tasks)
            list_sets(&sets, &task->wait);
    }
    VEC_SORT(&sets, compare_sets);
    VEC_EACH (set, &sets) {
        if (set > sets.items && set[-1] == *set)
            continue;

        size_t vertex = graph_add(&graph->solved, HOPE_NONE, NEED_ANY);
        VEC_PUSH(&graph->sets, (struct vertex_id){ 0, (uintptr_t)*set, vertex });
        link_holders(graph, vertex, &(*set)->members);
    }
    VEC_FREE(&sets);
}

/* A main thread that sleeps again and again may be polling for any of its threads or children. */
static void link_poller(struct wait_graph *graph, pid_t poller, const struct process *polled)
{
    size_t vertex = vertex_of_thread(graph, poller);
    const struct thread *thread = party_at(graph, vertex).thread;

    if (thread && thread_wait(thread)->kind == WAIT_SLEEP && thread->history.turns.has_timed_out)
        graph_link(&graph->solved, vertex, vertex_of_process(graph, polled->pid), BOND_SHARED);
}

static void link_thread(struct wait_graph *graph, size_t vertex, struct party party)
{
    if (party.thread->state == THREAD_STOPPED || may_await_signal(party))
        graph_link(&graph->solved, vertex, VERTEX_JOB, BOND_REMOTE);
    if (party.thread->state == THREAD_STOPPED)
        return;
    link_holders(graph, vertex, &thread_wait(party.thread)->holders);
    if (waits_for_other_process(party))
        graph_link(&graph->solved, vertex, VERTEX_KILLERS, BOND_KILL);
}

static void add_tasks(struct wait_graph *graph, const struct process *process)
{
    VEC_EACH (task, &process->tasks) {
        size_t vertex = graph_add(&graph->solved, hope_of_task(task), NEED_ANY);
        VEC_PUSH(&graph->tasks, (struct vertex_id){ process->pid, task->id, vertex });
    }
}

static void raise_hope(struct wait_graph *graph, size_t vertex, enum hope hope)
{
    enum hope *own = &graph->solved.vertices.items[vertex].own_hope;
    *own = MAX(*own, hope);
}

/* A task that is on a thread fares as that thread does. Like a thread, any task may wake others. */
static void link_tasks(struct wait_graph *graph, const struct process *process)
{
    size_t owner = vertex_of_process(graph, process->pid);

    if (vertex_at(graph, owner)->edges.count == 0)
        return; /* it has no live thread to run them */
    if (process_tasks_are_chores(process))
        return;
    VEC_EACH (task, &process->tasks) {
        size_t vertex = vertex_of_task(graph, process->pid, task->id);

        graph_link(&graph->solved, owner, vertex, BOND_SHARED);
        if (task->thread)
            link_holder(graph, vertex, &(struct holder){ HOLDER_THREAD, .id = task->thread });
        else
            link_holders(graph, vertex, &task->wait.holders);
    }
    VEC_EACH (timer, &process->timers) {
        size_t vertex = vertex_of_task(graph, process->pid, timer->wakes);
        raise_hope(graph, vertex == NO_VERTEX ? owner : vertex,
                   hope_of_timer(graph->progress, process, timer));
    }
    if (process->has_unread_tasks)
        raise_hope(graph, owner, HOPE_SOME);
}

static void note_ways_out(struct wait_graph *graph, const struct process *process)
{
    const struct process *first = graph->detached_limiter;

    graph->has_hidden_process |= process->has_hidden_child;
    if (process->limit.is_detached && process->limit.due_at &&
        (!first || process->limit.due_at < first->limit.due_at))
        graph->detached_limiter = process;
}

/* The chain starts at the command's main thread or, if it can end without that, at all of them. */
static size_t find_start(const struct wait_graph *graph, pid_t root)
{
    size_t main_thread = vertex_of_thread(graph, root);
    const struct thread *thread = party_at(graph, main_thread).thread;

    if (thread && thread->state != THREAD_ZOMBIE && !thread->is_daemon)
        return main_thread;

    size_t process = vertex_of_process(graph, root);
    return process != NO_VERTEX && vertex_at(graph, process)->edges.count > 0 ? process : NO_VERTEX;
}

/*
 * Nothing ties a launcher to its own tasks, so each waits for all. Even if the script waits for
 * none, a job is not hung while they can move.
 */
static void link_remote_tasks(struct wait_graph *graph)
{
    size_t tasks = graph_add(&graph->solved, HOPE_NONE, NEED_ANY);

    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        struct party party = party_at(graph, vertex);

        if (party.thread && wait_is_for_remote_tasks(thread_wait(party.thread)))
            graph_link(&graph->solved, vertex, tasks, BOND_SHARED);
        else if (!party.thread && party.process && party.process->is_launched)
            graph_link(&graph->solved, tasks, vertex, BOND_SHARED);
    }
    if (graph->start != NO_VERTEX && vertex_at(graph, tasks)->edges.count > 0)
        graph_link(&graph->solved, graph->start, tasks, BOND_REMOTE);
}

/* A rank that waits for its GPU may be waiting for any other, or for whatever starts one. */
static void link_gpu_ranks(struct wait_graph *graph)
{
    size_t ranks = graph_add(&graph->solved, HOPE_NONE, NEED_ANY);

    graph_link(&graph->solved, ranks, VERTEX_JOB, BOND_REMOTE);
    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        struct party party = party_at(graph, vertex);

        if (!party.process || !standing_has_peers(party.process))
            continue;
        if (!party.thread)
            graph_link(&graph->solved, ranks, vertex, BOND_SHARED);
        else if (thread_wait(party.thread)->kind == WAIT_DEVICE ||
                 thread_wait(party.thread)->kind == WAIT_COLLECTIVE)
            graph_link(&graph->solved, vertex, ranks, BOND_SHARED);
    }
}

void wait_graph_build(struct wait_graph *graph, const struct snapshot *snapshot,
                      const struct progress *progress)
{
    *graph = (struct wait_graph){ .snapshot = snapshot,
                                  .progress = progress,
                                  .standings = standing_find_all(snapshot) };
    add_party(graph, (struct party){ 0 }, HOPE_NONE); /* VERTEX_JOB */
    add_party(graph, (struct party){ 0 }, HOPE_SOME); /* VERTEX_OUTSIDE */
    add_party(graph, (struct party){ 0 }, HOPE_NONE); /* VERTEX_KILLERS */
    graph->solved.vertices.items[VERTEX_KILLERS].need = NEED_KILLER;
    graph_link(&graph->solved, VERTEX_KILLERS, VERTEX_JOB, BOND_KILL);
    VEC_EACH (process, &snapshot->processes)
        note_ways_out(graph, process);
    VEC_EACH (process, &snapshot->processes)
        add_process(graph, process);
    VEC_SORT(&graph->threads, compare_vertex_ids);
    VEC_EACH (process, &snapshot->processes)
        add_tasks(graph, process);
    VEC_SORT(&graph->tasks, compare_vertex_ids);
    add_sets(graph);
    VEC_EACH (process, &snapshot->processes) {
        link_tasks(graph, process);
        link_poller(graph, process->pid, process);
        link_poller(graph, process->ppid, process);
    }
    interrupters_link(graph);

    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        struct party party = party_at(graph, vertex);

        if (party.thread && party.thread->state != THREAD_ZOMBIE)
            link_thread(graph, vertex, party);
    }
    graph->start = find_start(graph, snapshot->scope.root);
    link_remote_tasks(graph);
    link_gpu_ranks(graph);
    graph_solve(&graph->solved);
}

/* Whether it is not known just now, or not in full, whom the thread waits for. */
static bool may_await_anyone(const struct progress *progress, const struct thread *thread)
{
    return thread && thread_is_live(thread) && thread->state != THREAD_STOPPED &&
           (thread_wait(thread)->kind == WAIT_NONE ||
            (thread_wait(thread)->reach >= REACH_OUTSIDE &&
             progress_has_stirred(progress, thread)));
}

void wait_graph_discount_ticks(struct wait_graph *graph)
{
    graph->discounts_ticks = true;
    hope_discount_ticks(graph);
    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        if (may_await_anyone(graph->progress, party_at(graph, vertex).thread))
            graph_link(&graph->solved, vertex, VERTEX_JOB, BOND_REMOTE);
    }
    graph_solve(&graph->solved);
}

void wait_graph_settle(struct wait_graph *graph)
{
    const struct progress *progress = graph->progress;
    enum hope hope = vertex_at(graph, graph->start)->hope;

    if (hope != HOPE_NONE && (hope == HOPE_ALIVE || progress->quiet_for < progress->patience) &&
        progress_has_stalled(progress, progress->patience))
        wait_graph_discount_ticks(graph);
}

void wait_graph_clear(struct wait_graph *graph)
{
    graph_clear(&graph->solved);
    free(graph->standings);
    VEC_FREE(&graph->parties);
    VEC_FREE(&graph->processes);
    VEC_FREE(&graph->threads);
    VEC_FREE(&graph->tasks);
    VEC_FREE(&graph->sets);
}
