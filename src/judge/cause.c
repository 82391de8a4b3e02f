#include "judge/cause.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/odd_rank.h"
#include "judge/stuck.h"
#include "model/noted.h"
#include "model/own_code.h"

static const struct thread *thread_at(const struct wait_graph *graph, size_t vertex)
{
    return party_at(graph, vertex).thread;
}

const struct holder *cause_holder_in_cycle(const struct wait_graph *graph, size_t vertex)
{
    size_t cycle = vertex_at(graph, vertex)->cycle;
    const struct holder *found = NULL;

    if (cycle == NO_VERTEX)
        return NULL;
    HOLDER_EACH (holder, &thread_wait(thread_at(graph, vertex))->holders) {
        size_t other = vertex_of_holder(graph, holder);

        if (other == NO_VERTEX || holder->kind == HOLDER_SHARER ||
            vertex_at(graph, other)->cycle != cycle)
            continue;

        /* Another process tells more than the waiter's own, which may merely hold both ends. */
        found = holder;
        if (found->id != party_at(graph, vertex).process->pid)
            break;
    }
    return found;
}

static bool is_stopped(const struct wait_graph *graph, size_t vertex)
{
    return thread_at(graph, vertex)->state == THREAD_STOPPED;
}

static bool is_stalled(const struct wait_graph *graph, size_t vertex)
{
    return thread_wait(thread_at(graph, vertex))->kind == WAIT_FILESYSTEM;
}

static bool is_crashing(const struct wait_graph *graph, size_t vertex)
{
    return thread_at(graph, vertex)->in_crash_handler;
}

static bool is_finalizing(const struct wait_graph *graph, size_t vertex)
{
    return thread_role(thread_at(graph, vertex)) == ROLE_FINALIZER;
}

static bool is_in_mpi(const struct wait_graph *graph, size_t vertex)
{
    return thread_wait(thread_at(graph, vertex))->kind == WAIT_MPI;
}

static bool is_in_collective(const struct wait_graph *graph, size_t vertex)
{
    return waits_for_ranks(graph, party_at(graph, vertex));
}

static bool is_on_device(const struct wait_graph *graph, size_t vertex)
{
    return thread_wait(thread_at(graph, vertex))->kind == WAIT_DEVICE;
}

static bool is_abandoned(const struct wait_graph *graph, size_t vertex)
{
    return thread_wait(thread_at(graph, vertex))->vanished_owner != 0;
}

/* Its pipes and locks are the pool's means of waiting, and not the cause. */
static bool is_in_pool(const struct thread *thread)
{
    return thread_is_helper(thread) || thread_awaits_result(thread);
}

/* A launcher holds a pipe on purpose, to tell of its child's exit. */
static bool is_stray(const struct wait_graph *graph, const struct holder *holder)
{
    const struct thread *main_thread = thread_at(graph, vertex_of_thread(graph, holder->id));

    return holder->stray && !(main_thread && thread_is_launcher(main_thread));
}

/* An idle pipeline behind a hung stage is only a symptom, as is an event loop's pipe to itself. */
static bool is_pipe_bound(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);
    const struct wait *wait = thread_wait(party.thread);
    const struct holder *holder = cause_holder_in_cycle(graph, vertex);

    if (is_in_pool(party.thread))
        return false;
    if (waits_for_lost_child(party))
        return false;
    if (holder && holder->by_channel && holder->id != party.process->pid)
        return true;
    if (holder && holder->by_channel && wait->kind != WAIT_POLL &&
        (wait->kind == WAIT_PIPE_WRITE || party.thread->tid == party.process->pid))
        return true;

    bool stray = false;
    HOLDER_EACH (other, &wait->holders) {
        if (!other->by_channel || other->id == party.process->pid)
            continue;
        if (!is_stray(graph, other))
            return false;
        stray = wait->kind != WAIT_SOCKET;
    }
    return stray;
}

/* A thread that reads a channel which its own process can write to awaits no joiner. */
static bool is_lock_bound(const struct wait_graph *graph, size_t vertex)
{
    struct party first = party_at(graph, vertex);

    if (is_in_pool(first.thread) || (!wait_is_for_lock(thread_wait(first.thread)) &&
                                     thread_wait(first.thread)->kind != WAIT_JOIN))
        return false;
    for (size_t joins = 0; joins < first.process->threads.count; joins++) {
        const struct holder *holder = cause_holder_in_cycle(graph, vertex);

        if (!holder || thread_wait(thread_at(graph, vertex))->kind != WAIT_JOIN)
            return holder && !(holder->by_channel && holder->id == first.process->pid);
        vertex = vertex_of_holder(graph, holder);
        if (!thread_at(graph, vertex))
            break;
    }
    return true;
}

bool cause_is_deadlocked(const struct wait_graph *graph, size_t vertex)
{
    return is_abandoned(graph, vertex) || is_lock_bound(graph, vertex) ||
           (is_pipe_bound(graph, vertex) && cause_holder_in_cycle(graph, vertex));
}

static const struct rule {
    enum finding_kind kind;
    bool (*applies)(const struct wait_graph *graph, size_t vertex);
    bool blames_cycle; /* the rest of the thread's cycle is blamed too */
} rules[] = {
    { FINDING_STOPPED, is_stopped, false },
    { FINDING_IO_STALL, is_stalled, false },
    { FINDING_CRASH_HANDLER_HANG, is_crashing, false },
    { FINDING_FINALIZER_HANG, is_finalizing, false },
    { FINDING_MPI_STALL, is_in_mpi, false },
    { FINDING_COLLECTIVE_STALL, is_in_collective, false },
    { FINDING_DEVICE_STALL, is_on_device, false },
    { FINDING_ABANDONED_LOCK, is_abandoned, false },
    { FINDING_PIPE_DEADLOCK, is_pipe_bound, true },
    { FINDING_LOCK_CYCLE, is_lock_bound, true },
};

static bool only_reads(const struct wait *wait)
{
    return wait->kind == WAIT_POLL || wait->kind == WAIT_PIPE_READ ||
           (wait->kind == WAIT_SOCKET && !text_matches(wait->call, "send*|write*|splice"));
}

/* One of the user's that waits for no other thread or process in particular. */
static bool is_own_dead_end(struct party party)
{
    const struct wait *wait = thread_wait(party.thread);

    return thread_role(party.thread) == ROLE_APPLICATION &&
           stack_find_program(party.thread->stack) && !only_reads(wait) &&
           wait_can_be_stuck(wait) && !thread_awaits_result(party.thread) &&
           !waits_for_other_process(party);
}

/*
 * Processes that work together read each other's channels whenever they have nothing to do. That is
 * a deadlock only if neither is an event loop, and none of the user's work is stuck elsewhere.
 */
static bool are_idle_readers(const struct wait_graph *graph, const struct cause *cause)
{
    bool is_cycle = false, has_plain_reader = false;

    VEC_EACH (vertex, &cause->culprits) {
        const struct wait *wait = thread_wait(thread_at(graph, *vertex));

        if (!only_reads(wait) && cause_holder_in_cycle(graph, *vertex))
            return false;
        is_cycle |= cause_holder_in_cycle(graph, *vertex) != NULL;
        has_plain_reader |= only_reads(wait) && !wait_is_event_loop(wait);
    }
    VEC_EACH (vertex, &cause->chain) {
        if (is_lock_bound(graph, *vertex) ||
            (is_cycle && is_own_dead_end(party_at(graph, *vertex))))
            return true;
    }
    return is_cycle && !has_plain_reader;
}

static bool apply_rule(const struct wait_graph *graph, const struct rule *rule, struct cause *cause)
{
    size_t cycle = NO_VERTEX;

    VEC_EACH (vertex, &cause->chain) {
        if (rule->blames_cycle && cycle == NO_VERTEX && rule->applies(graph, *vertex))
            cycle = vertex_at(graph, *vertex)->cycle;
    }
    VEC_EACH (vertex, &cause->chain) {
        bool is_on_cycle = vertex_at(graph, *vertex)->cycle == cycle &&
                           !thread_is_helper(thread_at(graph, *vertex));

        if (cycle == NO_VERTEX ? rule->applies(graph, *vertex) : is_on_cycle)
            VEC_PUSH(&cause->culprits, *vertex);
    }
    if (rule->kind == FINDING_PIPE_DEADLOCK && are_idle_readers(graph, cause))
        cause->culprits.count = 0;
    cause->kind = rule->kind;
    return cause->culprits.count > 0;
}

const struct process *cause_exiting_process(const struct wait_graph *graph,
                                            const struct cause *cause)
{
    VEC_EACH (vertex, &cause->chain) {
        if (party_at(graph, *vertex).process->phase != PHASE_RUNNING)
            return party_at(graph, *vertex).process;
    }
    return NULL;
}

/* How likely a thread is to be the cause when no rule applies. */
enum suspicion {
    SUSPECT_NOT,
    SUSPECT_WAITS_FOR_ANOTHER,
    SUSPECT_AWAITS_RESULT,
    SUSPECT_TIMED,
    SUSPECT_EXITING,
    SUSPECT_AWAITS_LOST_CHILD,
    SUSPECT_AWAITS_OWN_POOL,
    SUSPECT_DEAD_END,
    SUSPECT_EXPLAINED,
};

static enum suspicion suspicion(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);

    if (thread_role(party.thread) != ROLE_APPLICATION)
        return SUSPECT_NOT;
    if (thread_wait(party.thread)->origin)
        return thread_awaits_result(party.thread) ? SUSPECT_AWAITS_OWN_POOL : SUSPECT_EXPLAINED;
    if (waits_for_lost_child(party))
        return SUSPECT_AWAITS_LOST_CHILD;
    if (thread_awaits_result(party.thread))
        return SUSPECT_AWAITS_RESULT;
    if (wait_is_for_remote_tasks(thread_wait(party.thread)))
        return SUSPECT_WAITS_FOR_ANOTHER;
    HOLDER_EACH (holder, &thread_wait(party.thread)->holders) {
        if (holder->kind == HOLDER_THREAD ||
            (holder->kind == HOLDER_PROCESS && holder->id != party.process->pid))
            return SUSPECT_WAITS_FOR_ANOTHER;
    }
    if (thread_wait(party.thread)->deadline == DEADLINE_APPLICATION)
        return SUSPECT_TIMED;
    return party.thread->tid == party.process->exiting_thread ? SUSPECT_EXITING : SUSPECT_DEAD_END;
}

/* Among ticks, only the user's own wait says much. One thread stands for a process's tasks. */
static unsigned rank_suspect(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);

    if (!graph->discounts_ticks)
        return suspicion(graph, vertex);
    if (!party.thread)
        return SUSPECT_EXPLAINED + 1 + SUSPECT_DEAD_END;
    return (party.thread->history.own_place ? SUSPECT_EXPLAINED + 1 : 0) + suspicion(graph, vertex);
}

static vertex_vec find_suspects(const struct wait_graph *graph, const vertex_vec *candidates)
{
    vertex_vec suspects = { 0 };
    unsigned highest = 0;

    VEC_EACH (vertex, candidates) {
        struct party party = party_at(graph, *vertex);
        size_t thread =
            party.thread ? *vertex : vertex_of_thread(graph, party.process->sample.live_tid);
        unsigned level = rank_suspect(graph, *vertex);

        if (thread == NO_VERTEX || level < highest)
            continue;
        if (level > highest)
            suspects.count = 0;
        highest = level;
        VEC_PUSH(&suspects, thread);
    }

    /* Where all wait for each other, the last is a worker, and the first only awaits it. */
    if (highest == SUSPECT_WAITS_FOR_ANOTHER && suspects.count > 1) {
        size_t first = *suspects.items;

        *suspects.items = suspects.items[suspects.count - 1];
        suspects.items[suspects.count - 1] = first;
    }
    return suspects;
}

/* It takes over `suspects`. */
static void blame_suspects(const struct wait_graph *graph, struct cause *cause, vertex_vec suspects)
{
    AUTO_FREE bool *is_listed = alloc_zeroed(graph->solved.vertices.count, sizeof *is_listed);

    VEC_EACH (vertex, &cause->chain)
        is_listed[*vertex] = true;
    VEC_EACH (vertex, &suspects) {
        if (!is_listed[*vertex])
            VEC_PUSH(&cause->chain, *vertex);
        is_listed[*vertex] = true;
    }
    VEC_FREE(&cause->culprits);
    cause->culprits = suspects;
    cause->straggler = NO_VERTEX;
    cause->kind = cause_exiting_process(graph, cause) ? FINDING_SHUTDOWN_HANG : FINDING_ALL_BLOCKED;
}

/* What holds up a rank that the others wait for: its own thread, or perhaps a worker of its. */
static size_t find_straggler(const struct wait_graph *graph, size_t rank)
{
    if (waits_for_ranks(graph, party_at(graph, rank)))
        return NO_VERTEX;

    vertex_vec reached = graph_walk(&graph->solved, rank, BOND_SHARED);
    size_t count = 0;

    VEC_EACH (vertex, &reached) {
        if (thread_at(graph, *vertex) && stack_find_own(thread_at(graph, *vertex)->stack, 0))
            reached.items[count++] = *vertex;
    }
    reached.count = count;

    vertex_vec suspects = find_suspects(graph, &reached);
    size_t straggler = suspects.count ? *suspects.items : rank;
    VEC_FREE(&reached);
    VEC_FREE(&suspects);
    return straggler;
}

static struct cause find_within(const struct wait_graph *graph, size_t start, enum bond loosest)
{
    struct cause cause = { .straggler = NO_VERTEX };
    vertex_vec vertices = graph_walk(&graph->solved, start, loosest);

    VEC_EACH (vertex, &vertices) {
        if (thread_at(graph, *vertex))
            VEC_PUSH(&cause.chain, *vertex);
    }
    VEC_FREE(&vertices);

    ARRAY_EACH (rule, rules) {
        if (!apply_rule(graph, rule, &cause))
            continue;
        if (cause_is_of_ranks(&cause)) {
            odd_rank_blame(graph, &cause.chain, &cause.culprits);
            cause.straggler = find_straggler(graph, *cause.culprits.items);
        }
        return cause;
    }
    blame_suspects(graph, &cause, find_suspects(graph, &cause.chain));
    return cause;
}

static struct cause find_nearest(const struct wait_graph *graph, size_t start)
{
    struct cause near = find_within(graph, start, BOND_SHARED);
    if (near.kind < FINDING_SHUTDOWN_HANG)
        return near;

    /* A runtime that learns of its children by signal shows no wait for them. */
    struct cause far = find_within(graph, start, BOND_REMOTE);
    bool is_sharper = far.kind < FINDING_SHUTDOWN_HANG;
    cause_clear(is_sharper ? &near : &far);
    return is_sharper ? far : near;
}

/* Heartbeats go round cycles of their own, so a cycle is the cause only if a suspect is in it. */
static bool is_particular(const struct wait_graph *graph, const struct cause *cause, size_t suspect)
{
    if (cause->kind != FINDING_PIPE_DEADLOCK && cause->kind != FINDING_LOCK_CYCLE)
        return cause->kind < FINDING_SHUTDOWN_HANG;
    VEC_EACH (vertex, &cause->culprits) {
        if (*vertex == suspect && thread_wait(thread_at(graph, *vertex))->kind != WAIT_POLL)
            return true;
    }
    return false;
}

static vertex_vec find_stuck_suspects(const struct wait_graph *graph, size_t start)
{
    vertex_vec stuck = graph_walk(&graph->solved, start, BOND_REMOTE);
    size_t count = 0;

    VEC_EACH (vertex, &stuck) {
        if (stuck_vertex(graph, *vertex))
            stuck.items[count++] = *vertex;
    }
    stuck.count = count;

    vertex_vec suspects = find_suspects(graph, &stuck);
    VEC_FREE(&stuck);
    return suspects;
}

struct cause cause_find(const struct wait_graph *graph, size_t start)
{
    struct cause cause = find_nearest(graph, start);

    if (!graph->discounts_ticks)
        return cause;

    vertex_vec suspects = find_stuck_suspects(graph, start);
    if (suspects.count > 0 && is_particular(graph, &cause, *suspects.items))
        VEC_FREE(&suspects);
    else
        blame_suspects(graph, &cause, suspects);
    return cause;
}

bool cause_is_of_ranks(const struct cause *cause)
{
    return cause->kind == FINDING_MPI_STALL || cause->kind == FINDING_COLLECTIVE_STALL;
}

void cause_clear(struct cause *cause)
{
    VEC_FREE(&cause->chain);
    VEC_FREE(&cause->culprits);
}
