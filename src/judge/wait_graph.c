#include "judge/wait_graph.h"

#include <sys/param.h>

#include "judge/interrupters.h"
#include "judge/way_out.h"
#include "model/signals.h"

static int compare_ids(const void *a, const void *b)
{
    const struct node_id *one = a, *other = b;

    return COMPARE(one->id, other->id) ?: COMPARE(one->task, other->task);
}

struct party party_at(const struct wait_graph *graph, size_t node)
{
    return node < graph->parties.count ? graph->parties.items[node] : (struct party){ 0 };
}

size_t node_of_process(const struct wait_graph *graph, pid_t pid)
{
    const struct node_id *entry =
        VEC_FIND(&graph->processes, &(struct node_id){ .id = pid }, compare_ids);
    return entry ? entry->node : NO_NODE;
}

size_t node_of_thread(const struct wait_graph *graph, pid_t tid)
{
    const struct node_id *entry =
        VEC_FIND(&graph->threads, &(struct node_id){ .id = tid }, compare_ids);
    return entry ? entry->node : NO_NODE;
}

static size_t node_of_task(const struct wait_graph *graph, pid_t pid, uint64_t task)
{
    const struct node_id key = { .id = pid, .task = task };
    const struct node_id *entry = VEC_FIND(&graph->tasks, &key, compare_ids);

    return entry ? entry->node : NO_NODE;
}

static size_t node_of_set(const struct wait_graph *graph, const struct holder_set *set)
{
    const struct node_id key = { .task = (uintptr_t)set };
    const struct node_id *entry = VEC_FIND(&graph->sets, &key, compare_ids);

    return entry ? entry->node : NO_NODE;
}

size_t node_of_holder(const struct wait_graph *graph, const struct holder *holder)
{
    if (holder->kind == HOLDER_SET)
        return node_of_set(graph, holder->set);
    if (holder->kind == HOLDER_THREAD)
        return node_of_thread(graph, holder->id);
    if (holder->kind == HOLDER_PROCESS || holder->kind == HOLDER_SHARER)
        return node_of_process(graph, holder->id);
    return holder->kind == HOLDER_TASK ? node_of_task(graph, holder->id, holder->task) : NO_NODE;
}

bool thread_counts(const struct thread *thread)
{
    if (thread->role == ROLE_BYSTANDER)
        return thread->history.period == 0;
    return thread->role != ROLE_SERVICE;
}

bool wait_is_interruptible(const struct wait *wait)
{
    return wait->kind != WAIT_JOIN && !wait_is_for_ranks(wait) &&
           (wait->kind == WAIT_FILE_LOCK || !wait_is_for_lock(wait));
}

/* A program may be written to be woken so by another part of the job. */
static bool may_await_signal(struct party party)
{
    return (party.process->caught_signals & ~KEYBOARD_SIGNALS) &&
           wait_is_interruptible(&party.thread->wait);
}

bool wait_is_owned(struct party party)
{
    return party.thread->wait.reach == REACH_HOLDERS && !may_await_signal(party);
}

bool waits_for_other_process(struct party party)
{
    HOLDER_EACH (holder, &party.thread->wait.holders) {
        bool is_own = holder->kind == HOLDER_THREAD
                          ? process_thread(party.process, holder->id) != NULL
                          : holder->id == party.process->pid;

        if (!is_own && (holder->kind == HOLDER_THREAD || holder->kind == HOLDER_PROCESS))
            return true;
    }
    return holders_are_partial(&party.thread->wait.holders);
}

static enum hope own_hope(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;

    if (thread->state == THREAD_ZOMBIE)
        return HOPE_NONE;

    /* A debugger's stop is as good as a sleep. */
    if (thread->state == THREAD_ACTIVE || thread->sample.state == 't' ||
        (thread->state == THREAD_TIMED && thread->wait.deadline == DEADLINE_APPLICATION))
        return HOPE_ALIVE;

    enum hope open = way_out_hope(way_out_of(graph, party));
    if (thread->state == THREAD_STOPPED || !wait_is_owned(party))
        return MAX(open, HOPE_SLIGHT);

    /* A new finding is always confirmed, which is the second of the looks that must agree. */
    if (thread->history.owner_is_new && graph->snapshot->depth == DEPTH_CONFIRM)
        return HOPE_SOME;
    return progress_has_settled(graph->progress, thread) ? open : HOPE_SOME;
}

static size_t add_party(struct wait_graph *graph, struct party party, enum hope hope)
{
    VEC_PUSH(&graph->parties, party);
    return graph_add(&graph->solved, hope, NEED_ANY);
}

static void add_process(struct wait_graph *graph, const struct process *process)
{
    size_t node = add_party(graph, (struct party){ process, NULL }, HOPE_NONE);

    VEC_PUSH(&graph->processes, (struct node_id){ process->pid, 0, node });
    if (!process->only_waits)
        graph_link(&graph->solved, NODE_JOB, node, BOND_REMOTE);
    VEC_EACH (thread, &process->threads) {
        struct party party = { process, thread };
        size_t member = add_party(graph, party, own_hope(graph, party));

        VEC_PUSH(&graph->threads, (struct node_id){ thread->tid, 0, member });

        /* A runtime's thread that is awake may be passing on a child's exit or a timer. */
        if (!thread_counts(thread) &&
            (thread->sample.state == 'R' || progress_has_worked(graph->progress, thread)))
            graph->solved.nodes.items[node].own_hope = HOPE_ALIVE;

        /* Even if all its threads are the runtime's own, one must stand for the process. */
        if ((thread_counts(thread) || thread->tid == process->sample.live_tid) &&
            thread->state != THREAD_ZOMBIE)
            graph_link(&graph->solved, node, member, BOND_OWNED);
    }
}

static void link_holder(struct wait_graph *graph, size_t from, const struct holder *holder)
{
    size_t to = node_of_holder(graph, holder);
    const struct process *process = party_at(graph, to).process;

    /* What a relay passes on may come from its children, or from outside. */
    if (holder->by_channel && process && process->relays) {
        graph_link(&graph->solved, from, to, BOND_REMOTE);
        to = NO_NODE;
    }

    /* One that has vanished since the wait was read is as unknown as one outside the job. */
    graph_link(&graph->solved, from, to == NO_NODE ? NODE_OUTSIDE : to,
               holder->kind == HOLDER_SHARER ? BOND_SHARED : BOND_OWNED);
}

/* With several groups, the thread needs all of them, and each needs any of its holders. */
static void link_groups(struct wait_graph *graph, size_t node, const holder_vec *holders,
                        unsigned last_group)
{
    size_t all = graph_add(&graph->solved, HOPE_NONE, NEED_ALL);

    for (unsigned group = 0; group <= last_group; group++)
        graph_add(&graph->solved, HOPE_NONE, NEED_ANY);
    graph_link(&graph->solved, node, all, BOND_OWNED);
    VEC_EACH (holder, holders) {
        size_t group = holder->set ? node : all + 1 + holder->group;

        if (node_at(graph, group)->edges.count == 0)
            graph_link(&graph->solved, all, group, BOND_OWNED);
        link_holder(graph, group, holder);
    }
}

static void link_holders(struct wait_graph *graph, size_t node, const holder_vec *holders)
{
    unsigned last_group = 0;

    VEC_EACH (holder, holders) {
        if (holder->kind == HOLDER_ANYONE)
            graph_link(&graph->solved, node, NODE_JOB, BOND_REMOTE);
        if (!holder->set)
            last_group = MAX(last_group, holder->group);
    }
    if (last_group > 0) {
        link_groups(graph, node, holders, last_group);
        return;
    }
    VEC_EACH (holder, holders) {
        if (holder->kind != HOLDER_ANYONE)
            link_holder(graph, node, holder);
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

/* A set is one node, so that many waiters and many holders make few edges. */
static void add_sets(struct wait_graph *graph)
{
    holder_set_vec sets = { 0 };

    VEC_EACH (process, &graph->snapshot->processes) {
        VEC_EACH (thread, &process->threads)
            list_sets(&sets, &thread->wait);
        VEC_EACH (task, &process->tasks)
            list_sets(&sets, &task->wait);
    }
    VEC_SORT(&sets, compare_sets);
    VEC_EACH (set, &sets) {
        if (set > sets.items && set[-1] == *set)
            continue;

        size_t node = graph_add(&graph->solved, HOPE_NONE, NEED_ANY);
        VEC_PUSH(&graph->sets, (struct node_id){ 0, (uintptr_t)*set, node });
        link_holders(graph, node, &(*set)->members);
    }
    VEC_FREE(&sets);
}

/* A main thread that sleeps again and again may be polling for any of its threads or children. */
static void link_poller(struct wait_graph *graph, pid_t poller, const struct process *polled)
{
    size_t node = node_of_thread(graph, poller);
    const struct thread *thread = party_at(graph, node).thread;

    if (thread && thread->wait.kind == WAIT_SLEEP && thread->history.turns.has_timed_out)
        graph_link(&graph->solved, node, node_of_process(graph, polled->pid), BOND_SHARED);
}

static void link_thread(struct wait_graph *graph, size_t node, struct party party)
{
    if (party.thread->state == THREAD_STOPPED || may_await_signal(party))
        graph_link(&graph->solved, node, NODE_JOB, BOND_REMOTE);
    if (party.thread->state == THREAD_STOPPED)
        return;
    link_holders(graph, node, &party.thread->wait.holders);
    if (waits_for_other_process(party))
        graph_link(&graph->solved, node, NODE_KILLERS, BOND_KILL);
}

static enum hope hope_of_task(const struct task *task)
{
    if (task->thread)
        return HOPE_NONE;
    if (task->wait.kind == WAIT_NONE || task->wait.deadline == DEADLINE_APPLICATION ||
        (task->is_main && task->wait.kind == WAIT_SLEEP))
        return HOPE_ALIVE;
    return task->wait.reach >= REACH_OUTSIDE ? HOPE_SOME : HOPE_SLIGHT;
}

static void add_tasks(struct wait_graph *graph, const struct process *process)
{
    VEC_EACH (task, &process->tasks) {
        size_t node = graph_add(&graph->solved, hope_of_task(task), NEED_ANY);
        VEC_PUSH(&graph->tasks, (struct node_id){ process->pid, task->id, node });
    }
}

static void raise_hope(struct wait_graph *graph, size_t node, enum hope hope)
{
    enum hope *own = &graph->solved.nodes.items[node].own_hope;
    *own = MAX(*own, hope);
}

/* A task that is on a thread fares as that thread does. Like a thread, any task may wake others. */
static void link_tasks(struct wait_graph *graph, const struct process *process)
{
    size_t owner = node_of_process(graph, process->pid);

    if (node_at(graph, owner)->edges.count == 0)
        return; /* it has no live thread to run them */
    VEC_EACH (task, &process->tasks) {
        size_t node = node_of_task(graph, process->pid, task->id);

        graph_link(&graph->solved, owner, node, BOND_SHARED);
        if (task->thread)
            link_holder(graph, node, &(struct holder){ HOLDER_THREAD, .id = task->thread });
        else
            link_holders(graph, node, &task->wait.holders);
    }
    VEC_EACH (timer, &process->timers) {
        size_t node = node_of_task(graph, process->pid, timer->wakes);
        raise_hope(graph, node == NO_NODE ? owner : node, timer->period ? HOPE_SOME : HOPE_ALIVE);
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
    size_t main_thread = node_of_thread(graph, root);
    const struct thread *thread = party_at(graph, main_thread).thread;

    if (thread && thread->state != THREAD_ZOMBIE && !thread->is_daemon)
        return main_thread;

    size_t process = node_of_process(graph, root);
    return process != NO_NODE && node_at(graph, process)->edges.count > 0 ? process : NO_NODE;
}

/*
 * Nothing ties a launcher to its own tasks, so each waits for all. Even if the script waits for
 * none, a job is not hung while they can move.
 */
static void link_remote_tasks(struct wait_graph *graph)
{
    size_t tasks = graph_add(&graph->solved, HOPE_NONE, NEED_ANY);

    for (size_t node = 0; node < graph->parties.count; node++) {
        struct party party = party_at(graph, node);

        if (party.thread && wait_is_for_remote_tasks(&party.thread->wait))
            graph_link(&graph->solved, node, tasks, BOND_SHARED);
        else if (!party.thread && party.process && party.process->is_launched)
            graph_link(&graph->solved, tasks, node, BOND_SHARED);
    }
    if (graph->start != NO_NODE && node_at(graph, tasks)->edges.count > 0)
        graph_link(&graph->solved, graph->start, tasks, BOND_REMOTE);
}

void wait_graph_build(struct wait_graph *graph, const struct snapshot *snapshot,
                      const struct progress *progress)
{
    *graph = (struct wait_graph){ .snapshot = snapshot, .progress = progress };
    add_party(graph, (struct party){ 0 }, HOPE_NONE); /* NODE_JOB */
    add_party(graph, (struct party){ 0 }, HOPE_SOME); /* NODE_OUTSIDE */
    add_party(graph, (struct party){ 0 }, HOPE_NONE); /* NODE_KILLERS */
    graph->solved.nodes.items[NODE_KILLERS].need = NEED_KILLER;
    graph_link(&graph->solved, NODE_KILLERS, NODE_JOB, BOND_KILL);
    VEC_EACH (process, &snapshot->processes)
        note_ways_out(graph, process);
    VEC_EACH (process, &snapshot->processes)
        add_process(graph, process);
    VEC_SORT(&graph->threads, compare_ids);
    VEC_EACH (process, &snapshot->processes)
        add_tasks(graph, process);
    VEC_SORT(&graph->tasks, compare_ids);
    add_sets(graph);
    VEC_EACH (process, &snapshot->processes) {
        link_tasks(graph, process);
        link_poller(graph, process->pid, process);
        link_poller(graph, process->ppid, process);
    }
    interrupters_link(graph);

    for (size_t node = 0; node < graph->parties.count; node++) {
        struct party party = party_at(graph, node);

        if (party.thread && party.thread->state != THREAD_ZOMBIE)
            link_thread(graph, node, party);
    }
    graph->start = find_start(graph, snapshot->scope.root);
    link_remote_tasks(graph);
    graph_solve(&graph->solved);
}

void wait_graph_clear(struct wait_graph *graph)
{
    graph_clear(&graph->solved);
    VEC_FREE(&graph->parties);
    VEC_FREE(&graph->processes);
    VEC_FREE(&graph->threads);
    VEC_FREE(&graph->tasks);
    VEC_FREE(&graph->sets);
}
