#include "judge/wait_graph.h"

#include <sys/param.h>

enum {
    NODE_JOB,
    NODE_OUTSIDE
};

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

struct party web_party(const struct web *web, size_t node)
{
    return node < web->parties.count ? web->parties.items[node] : (struct party){ 0 };
}

size_t web_process_node(const struct web *web, pid_t pid)
{
    const struct web_id *entry = VEC_FIND(&web->processes, &pid, compare_ids);
    return entry ? entry->node : NO_NODE;
}

size_t web_thread_node(const struct web *web, pid_t tid)
{
    const struct web_id *entry = VEC_FIND(&web->threads, &tid, compare_ids);
    return entry ? entry->node : NO_NODE;
}

size_t web_holder_node(const struct web *web, const struct holder *holder)
{
    if (holder->kind == HOLDER_THREAD)
        return web_thread_node(web, holder->id);
    if (holder->kind == HOLDER_PROCESS || holder->kind == HOLDER_SHARER)
        return web_process_node(web, holder->id);
    return NO_NODE;
}

bool web_counts(const struct thread *thread)
{
    if (thread->role == ROLE_BYSTANDER)
        return thread->history.period == 0;
    return thread->role != ROLE_SERVICE;
}

bool web_is_interruptible(const struct wait *wait)
{
    return wait->kind != WAIT_JOIN && wait->kind != WAIT_MPI &&
           (wait->kind == WAIT_FILE_LOCK || !wait_is_for_lock(wait));
}

static enum hope hope_of_waiter(const struct web *web, struct party party)
{
    const struct thread *thread = party.thread;
    const struct wait *wait = &thread->wait;

    if (wait->deadline == DEADLINE_APPLICATION)
        return thread->state == THREAD_TICKING ? HOPE_SOME : HOPE_ALIVE;
    if (wait->deadline == DEADLINE_GIVE_UP || wait->reach == REACH_OUTSIDE ||
        (party.process->may_have_alarm && web_is_interruptible(wait)))
        return HOPE_SOME;

    /* Where ownership is proof, it does not matter how recently the thread was last let through. */
    if (wait->reach == REACH_HOLDERS &&
        !(party.process->takes_signals && web_is_interruptible(wait)))
        return progress_has_settled(web->progress, thread) ? HOPE_NONE : HOPE_SOME;
    return thread->state == THREAD_TICKING && web_counts(thread) ? HOPE_SOME : HOPE_SLIGHT;
}

static enum hope own_hope(const struct web *web, struct party party)
{
    switch (party.thread->state) {
    case THREAD_ACTIVE:
        return HOPE_ALIVE;
    case THREAD_ZOMBIE:
        return HOPE_NONE;
    case THREAD_STOPPED:
        return party.thread->sample.state == 't' ? HOPE_ALIVE : HOPE_SLIGHT;
    case THREAD_UNKNOWN:
        return HOPE_SOME;
    case THREAD_TICKING:
    case THREAD_TIMED:
    case THREAD_PARKED:
        break;
    }
    return hope_of_waiter(web, party);
}

static size_t add_party(struct web *web, struct party party, enum hope hope)
{
    VEC_PUSH(&web->parties, party);
    return graph_add(&web->graph, hope, NEED_ANY);
}

static void add_process(struct web *web, const struct process *process)
{
    size_t node = add_party(web, (struct party){ process, NULL }, HOPE_NONE);

    VEC_PUSH(&web->processes, (struct web_id){ process->pid, node });
    graph_link(&web->graph, NODE_JOB, node, BOND_REMOTE);
    VEC_EACH (thread, &process->threads) {
        struct party party = { process, thread };
        size_t member = add_party(web, party, own_hope(web, party));

        VEC_PUSH(&web->threads, (struct web_id){ thread->tid, member });

        /* A runtime's thread that is awake may be passing on a child's exit or a timer. */
        if (!web_counts(thread) &&
            (thread->sample.state == 'R' || progress_has_worked(web->progress, thread)))
            web->graph.nodes.items[node].own_hope = HOPE_ALIVE;

        /* Even if all its threads are the runtime's own, one must stand for the process. */
        if ((web_counts(thread) || thread->tid == process->sample.live_tid) &&
            thread->state != THREAD_ZOMBIE)
            graph_link(&web->graph, node, member, BOND_OWNED);
    }
}

static void link_holder(struct web *web, size_t from, const struct holder *holder)
{
    size_t to = web_holder_node(web, holder);
    const struct process *process = web_party(web, to).process;

    if (holder->by_channel && process && process->relays)
        to = NO_NODE;

    /* One that has vanished since the wait was read is as unknown as a stranger. */
    graph_link(&web->graph, from, to == NO_NODE ? NODE_OUTSIDE : to,
               holder->kind == HOLDER_SHARER ? BOND_SHARED : BOND_OWNED);
}

/* With several groups, the thread needs all of them, and each needs any of its holders. */
static void link_groups(struct web *web, size_t node, const struct wait *wait, unsigned last_group)
{
    size_t all = graph_add(&web->graph, HOPE_NONE, NEED_ALL);

    for (unsigned group = 0; group <= last_group; group++)
        graph_add(&web->graph, HOPE_NONE, NEED_ANY);
    graph_link(&web->graph, node, all, BOND_OWNED);
    VEC_EACH (holder, &wait->holders) {
        size_t group = all + 1 + holder->group;

        if (web_node(web, group)->edges.count == 0)
            graph_link(&web->graph, all, group, BOND_OWNED);
        link_holder(web, group, holder);
    }
}

static void link_thread(struct web *web, size_t node, struct party party)
{
    const struct wait *wait = &party.thread->wait;
    bool by_signal = party.thread->state == THREAD_STOPPED ||
                     (party.process->takes_signals && web_is_interruptible(wait));
    unsigned last_group = 0;

    VEC_EACH (holder, &wait->holders) {
        by_signal |= holder->kind == HOLDER_ANYONE;
        last_group = MAX(last_group, holder->group);
    }
    if (by_signal)
        graph_link(&web->graph, node, NODE_JOB, BOND_REMOTE);
    if (party.thread->state == THREAD_STOPPED)
        return;
    if (last_group > 0) {
        link_groups(web, node, wait, last_group);
        return;
    }
    VEC_EACH (holder, &wait->holders) {
        if (holder->kind != HOLDER_ANYONE)
            link_holder(web, node, holder);
    }
}

void web_build(struct web *web, const struct snapshot *snapshot, const struct progress *progress)
{
    *web = (struct web){ .snapshot = snapshot, .progress = progress };
    add_party(web, (struct party){ 0 }, HOPE_NONE); /* NODE_JOB */
    add_party(web, (struct party){ 0 }, HOPE_SOME); /* NODE_OUTSIDE */
    VEC_EACH (process, &snapshot->processes)
        add_process(web, process);
    VEC_SORT(&web->threads, compare_ids);

    for (size_t node = 0; node < web->parties.count; node++) {
        struct party party = web_party(web, node);

        if (party.thread && party.thread->state != THREAD_ZOMBIE)
            link_thread(web, node, party);
    }
    graph_solve(&web->graph);
}

void web_clear(struct web *web)
{
    graph_clear(&web->graph);
    VEC_FREE(&web->parties);
    VEC_FREE(&web->processes);
    VEC_FREE(&web->threads);
}
