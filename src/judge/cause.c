#include "judge/cause.h"

#include "judge/ranks.h"

static const struct thread *thread_at(const struct web *web, size_t node)
{
    return web_party(web, node).thread;
}

const struct holder *cause_holder_in_cycle(const struct web *web, size_t node)
{
    size_t cycle = web_node(web, node)->cycle;
    const struct holder *found = NULL;

    VEC_EACH (holder, &thread_at(web, node)->wait.holders) {
        size_t other = web_holder_node(web, holder);

        /* Another process tells more than the waiter's own, which may merely hold both ends. */
        if (cycle != NO_NODE && other != NO_NODE && holder->kind != HOLDER_SHARER &&
            web_node(web, other)->cycle == cycle &&
            (!found || found->id == web_party(web, node).process->pid))
            found = holder;
    }
    return found;
}

static bool is_stopped(const struct web *web, size_t node)
{
    return thread_at(web, node)->state == THREAD_STOPPED;
}

static bool is_stalled(const struct web *web, size_t node)
{
    return thread_at(web, node)->wait.kind == WAIT_FILESYSTEM;
}

static bool is_crashing(const struct web *web, size_t node)
{
    return thread_at(web, node)->in_crash_handler;
}

static bool is_finalizing(const struct web *web, size_t node)
{
    return thread_at(web, node)->role == ROLE_FINALIZER;
}

static bool is_in_mpi(const struct web *web, size_t node)
{
    return thread_at(web, node)->wait.kind == WAIT_MPI;
}

static bool is_abandoned(const struct web *web, size_t node)
{
    return thread_at(web, node)->wait.vanished_owner != 0;
}

/* An idle pipeline behind a hung stage is only a symptom, as is an event loop's pipe to itself. */
static bool is_pipe_bound(const struct web *web, size_t node)
{
    struct party party = web_party(web, node);
    const struct wait *wait = &party.thread->wait;
    const struct holder *holder = cause_holder_in_cycle(web, node);

    if (holder && holder->by_channel && holder->id != party.process->pid)
        return true;
    if (holder && holder->by_channel && wait->kind != WAIT_POLL &&
        (wait->kind == WAIT_PIPE_WRITE || party.thread->tid == party.process->pid))
        return true;

    bool stray = false;
    VEC_EACH (other, &wait->holders) {
        if (!other->by_channel || other->id == party.process->pid)
            continue;
        if (!other->stray)
            return false;
        stray = wait->kind != WAIT_SOCKET;
    }
    return stray;
}

static bool is_lock_bound(const struct web *web, size_t node)
{
    const struct wait *wait = &thread_at(web, node)->wait;
    return (wait_is_for_lock(wait) || wait->kind == WAIT_JOIN) && cause_holder_in_cycle(web, node);
}

bool cause_is_deadlocked(const struct web *web, size_t node)
{
    return is_abandoned(web, node) || is_lock_bound(web, node) ||
           (is_pipe_bound(web, node) && cause_holder_in_cycle(web, node));
}

static const struct rule {
    enum finding_kind kind;
    bool (*applies)(const struct web *web, size_t node);
    bool blames_cycle; /* the rest of the thread's cycle is as guilty */
} rules[] = {
    { FINDING_STOPPED, is_stopped, false },
    { FINDING_IO_STALL, is_stalled, false },
    { FINDING_CRASH_HANDLER_HANG, is_crashing, false },
    { FINDING_FINALIZER_HANG, is_finalizing, false },
    { FINDING_MPI_STALL, is_in_mpi, false },
    { FINDING_ABANDONED_LOCK, is_abandoned, false },
    { FINDING_PIPE_DEADLOCK, is_pipe_bound, true },
    { FINDING_LOCK_CYCLE, is_lock_bound, true },
};

static bool apply_rule(const struct web *web, const struct rule *rule, struct cause *cause)
{
    size_t cycle = NO_NODE;

    VEC_EACH (node, &cause->chain) {
        if (rule->blames_cycle && cycle == NO_NODE && rule->applies(web, *node))
            cycle = web_node(web, *node)->cycle;
    }
    VEC_EACH (node, &cause->chain) {
        if (cycle == NO_NODE ? rule->applies(web, *node) : web_node(web, *node)->cycle == cycle)
            VEC_PUSH(&cause->culprits, *node);
    }
    cause->kind = rule->kind;
    return cause->culprits.count > 0;
}

const struct process *cause_exiting_process(const struct web *web, const struct cause *cause)
{
    VEC_EACH (node, &cause->chain) {
        if (web_party(web, *node).process->phase != PHASE_RUNNING)
            return web_party(web, *node).process;
    }
    return NULL;
}

/* How good a suspect a thread is when no rule applies. Those that only pass a wait on are none. */
static unsigned suspicion(const struct web *web, size_t node)
{
    struct party party = web_party(web, node);

    if (party.thread->role != ROLE_APPLICATION)
        return 0;
    VEC_EACH (holder, &party.thread->wait.holders) {
        if (holder->kind == HOLDER_THREAD ||
            (holder->kind == HOLDER_PROCESS && holder->id != party.process->pid))
            return 1;
    }
    if (party.thread->wait.deadline == DEADLINE_APPLICATION)
        return 2;
    return party.thread->tid == party.process->exiting_thread ? 3 : 4;
}

static void blame_dead_ends(const struct web *web, struct cause *cause)
{
    unsigned highest = 0;

    VEC_EACH (node, &cause->chain) {
        unsigned level = suspicion(web, *node);

        if (level > highest)
            cause->culprits.count = 0;
        if (level >= highest) {
            highest = level;
            VEC_PUSH(&cause->culprits, *node);
        }
    }
    cause->kind = cause_exiting_process(web, cause) ? FINDING_SHUTDOWN_HANG : FINDING_ALL_BLOCKED;
}

static struct cause find_within(const struct web *web, size_t start, enum bond loosest)
{
    struct cause cause = { 0 };
    node_vec nodes = graph_walk(&web->graph, start, loosest);

    VEC_EACH (node, &nodes) {
        if (thread_at(web, *node))
            VEC_PUSH(&cause.chain, *node);
    }
    VEC_FREE(&nodes);

    ARRAY_EACH (rule, rules) {
        if (!apply_rule(web, rule, &cause))
            continue;
        if (cause.kind == FINDING_MPI_STALL)
            ranks_blame(web, &cause);
        return cause;
    }
    blame_dead_ends(web, &cause);
    return cause;
}

struct cause cause_find(const struct web *web, size_t start)
{
    struct cause near = find_within(web, start, BOND_SHARED);
    if (near.kind < FINDING_SHUTDOWN_HANG)
        return near;

    /* A runtime that learns of its children by signal shows no wait for them. */
    struct cause far = find_within(web, start, BOND_REMOTE);
    bool is_sharper = far.kind < FINDING_SHUTDOWN_HANG;
    cause_clear(is_sharper ? &near : &far);
    return is_sharper ? far : near;
}

void cause_clear(struct cause *cause)
{
    VEC_FREE(&cause->chain);
    VEC_FREE(&cause->culprits);
}
