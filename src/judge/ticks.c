#include "judge/ticks.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "judge/stuck.h"

/* What is stuck in a process or below it. That decides whether its loops are the work itself. */
enum stuck_work {
    STUCK_NOTHING,
    STUCK_RETRYING, /* its main thread, which ticks itself */
    STUCK_STILL,
};

struct revision {
    struct wait_graph *graph;
    enum stuck_work *within; /* by process */
    bool *below;             /* by process: a descendant has stuck work */
};

bool ticks_may_hide_hang(const struct snapshot *snapshot, const struct progress *progress,
                         duration least)
{
    /* Outside a batch job, a program may well do nothing but tick. */
    if (snapshot->scope.purpose != PURPOSE_TO_END || snapshot->scope.brief ||
        progress->quiet_for >= progress->patience)
        return false;

    /* A job that fell quiet soon after it got stuck is about to be judged as quiet. */
    duration lasted = stuck_for(snapshot, progress);
    return lasted >= least && lasted - progress->quiet_for >= least / 2;
}

static bool is_timed(const struct thread *thread)
{
    return thread->wait.deadline == DEADLINE_APPLICATION;
}

static size_t index_of(const struct revision *revision, const struct process *process)
{
    return (size_t)(process - revision->graph->snapshot->processes.items);
}

static void note_stuck(const struct revision *revision, const struct process *process,
                       enum stuck_work work)
{
    enum stuck_work *within = &revision->within[index_of(revision, process)];

    *within = MAX(*within, work);
    while ((process = snapshot_process(revision->graph->snapshot, process->ppid)) &&
           !revision->below[index_of(revision, process)])
        revision->below[index_of(revision, process)] = true;
}

static bool is_stuck(const struct wait_graph *graph, size_t node)
{
    struct party party = party_at(graph, node);

    if (!party.thread)
        return party.process && stuck_tasks(graph->progress, party.process);
    return stuck_thread(graph, node);
}

static void find_stuck_work(const struct revision *revision)
{
    const struct wait_graph *graph = revision->graph;

    for (size_t node = 0; node < graph->parties.count; node++) {
        struct party party = party_at(graph, node);

        if (is_stuck(graph, node))
            note_stuck(revision, party.process,
                       party.thread && is_timed(party.thread) ? STUCK_RETRYING : STUCK_STILL);
    }
}

/*
 * A loop that sleeps is the work itself, unless it runs beside work that is stuck. Nobody starts
 * two heartbeats that are alike, and few start one beside a wait that itself keeps waking.
 */
static bool is_beside_stuck_work(const struct revision *revision, struct party party)
{
    size_t index = index_of(revision, party.process);

    if (party.process->history.has_alike_sleepers)
        return false;
    return revision->within[index] >= (party.thread->is_daemon ? STUCK_RETRYING : STUCK_STILL) ||
           (revision->below[index] &&
            (party.thread->is_daemon || party.thread->tid == party.process->pid));
}

/* Whether it reads or writes a pipe or socket of the job, and so only passes on what others do. */
static bool uses_channel(const struct wait *wait)
{
    HOLDER_EACH (holder, &wait->holders) {
        if (holder->by_channel)
            return true;
    }
    return wait->kind == WAIT_POLL;
}

/* For a thread that has run within the patience: whether that was the job's work. */
static bool does_work(const struct revision *revision, struct party party)
{
    const struct progress *progress = revision->graph->progress;
    const struct thread *thread = party.thread;
    const struct thread_history *history = &thread->history;
    const struct wait *wait = &thread->wait;
    bool has_worked = progress_has_worked(progress, thread);
    bool is_served = progress_has_stirred(progress, thread) && wait_leads_outside(wait);
    bool is_heartbeat = wait->kind == WAIT_SLEEP && is_beside_stuck_work(revision, party);

    if (history->reaped_at && progress_is_recent(progress, history->reaped_at) && !is_heartbeat)
        return true;
    if (stuck_defers_to_tasks(party))
        return thread->role != ROLE_SERVICE &&
               (has_worked || (is_served && wait->kind == WAIT_POLL));

    /* A library's event loop or timer may do a fair amount of housekeeping. */
    if (!history->own_place && party.process->threads.count > 1)
        return wait->kind != WAIT_NONE && wait->kind != WAIT_POLL && !is_timed(thread) &&
               (has_worked || is_served);
    if (has_worked || is_served || progress_is_recent(progress, history->stay.since))
        return true;
    if (wait->kind == WAIT_SLEEP)
        return history->own_place && !is_heartbeat;

    /* An untimed wait was ended by what it waited for. */
    return wait->kind != WAIT_NONE && wait->deadline == DEADLINE_NONE && !uses_channel(wait);
}

/* A long sleep is no tick, and nor is a long timed wait until it has been entered again. */
static bool awaits_deadline(const struct progress *progress, const struct thread *thread)
{
    const struct turns *turns = &thread->history.turns;

    return is_timed(thread) && thread->state != THREAD_TICKING &&
           (thread->wait.kind == WAIT_SLEEP || !turns->has_timed_out) &&
           (turns->timeout >= progress->patience ||
            !progress_is_recent(progress, thread->history.woke_at));
}

static enum hope hope_of_thread(const struct revision *revision, struct party party, enum hope hope)
{
    const struct progress *progress = revision->graph->progress;
    const struct thread *thread = party.thread;

    if (!thread_is_live(thread) || thread->state == THREAD_STOPPED)
        return hope;
    if (thread->sample.spin_mark)
        return thread_counts(thread) && progress_has_stirred(progress, thread) ? HOPE_ALIVE : hope;
    if (progress_is_recent(progress, thread->history.woke_at) && does_work(revision, party))
        return HOPE_ALIVE;
    return awaits_deadline(progress, thread) && !stuck_defers_to_tasks(party)
               ? hope
               : MIN(hope, HOPE_SOME);
}

/* The user's tasks are judged together. A library's tasks and timers are housekeeping. */
static enum hope hope_of_process(const struct revision *revision, const struct process *process,
                                 enum hope hope)
{
    const struct progress *progress = revision->graph->progress;
    const struct process_history *history = &process->history;
    size_t index = index_of(revision, process);

    if (!history->has_own_tasks)
        return MIN(hope, HOPE_SOME);
    if (progress_is_recent(progress, history->tasks.since) || history->has_alike_sleepers ||
        progress->now <= history->timer_due_at)
        return HOPE_ALIVE;
    return revision->within[index] || revision->below[index] ? HOPE_SOME : HOPE_ALIVE;
}

/* Whether it is not known just now, or not in full, whom the thread waits for. */
static bool may_await_anyone(const struct progress *progress, const struct thread *thread)
{
    return thread && thread_is_live(thread) && thread->state != THREAD_STOPPED &&
           (thread->wait.kind == WAIT_NONE ||
            (thread->wait.reach >= REACH_OUTSIDE && progress_has_stirred(progress, thread)));
}

static void revise_hopes(struct wait_graph *graph)
{
    size_t count = graph->snapshot->processes.count;
    AUTO_FREE enum stuck_work *within = alloc_zeroed(count, sizeof *within);
    AUTO_FREE bool *below = alloc_zeroed(count, sizeof *below);
    const struct revision revision = { graph, within, below };

    find_stuck_work(&revision);
    for (size_t node = 0; node < graph->solved.nodes.count; node++) {
        struct party party = party_at(graph, node);
        enum hope *hope = &graph->solved.nodes.items[node].own_hope;

        *hope = party.thread    ? hope_of_thread(&revision, party, *hope)
                : party.process ? hope_of_process(&revision, party.process, *hope)
                                : MIN(*hope, HOPE_SOME);
        if (may_await_anyone(graph->progress, party.thread))
            graph_link(&graph->solved, node, NODE_JOB, BOND_REMOTE);
    }
    graph->discounts_ticks = true;
    graph_solve(&graph->solved);
}

/* The user's own wait says most, and one that never times out more than one that does. */
static int suspicion(struct party party)
{
    if (!party.thread)
        return 6;
    return 4 * (party.thread->history.own_place != 0) + 2 * !is_timed(party.thread) +
           !waits_for_other_process(party);
}

/* Of the stuck threads on the chain, the most suspect. One thread stands for a process's tasks. */
static node_vec find_suspects(const struct wait_graph *graph)
{
    node_vec chain = graph_walk(&graph->solved, graph->start, BOND_REMOTE), suspects = { 0 };
    int highest = 0;

    VEC_EACH (node, &chain) {
        struct party party = party_at(graph, *node);
        size_t thread = party.thread || !party.process
                            ? *node
                            : node_of_thread(graph, party.process->sample.live_tid);

        if (thread == NO_NODE || !is_stuck(graph, *node) || suspicion(party) < highest)
            continue;
        if (suspicion(party) > highest)
            suspects.count = 0;
        highest = suspicion(party);
        VEC_PUSH(&suspects, thread);
    }
    VEC_FREE(&chain);
    return suspects;
}

/* Heartbeats go round cycles of their own, so a cycle is the cause only if a suspect is in it. */
static bool is_particular(const struct wait_graph *graph, const struct cause *cause,
                          const node_vec *suspects)
{
    if (cause->kind != FINDING_PIPE_DEADLOCK && cause->kind != FINDING_LOCK_CYCLE)
        return cause->kind < FINDING_SHUTDOWN_HANG;
    VEC_EACH (node, &cause->culprits) {
        if (*node == suspects->items[0] && party_at(graph, *node).thread->wait.kind != WAIT_POLL)
            return true;
    }
    return false;
}

struct cause ticks_find_cause(struct wait_graph *graph)
{
    revise_hopes(graph);
    if (node_at(graph, graph->start)->hope == HOPE_ALIVE)
        return (struct cause){ 0 };

    node_vec suspects = find_suspects(graph);
    if (suspects.count == 0)
        return (struct cause){ 0 };

    struct cause cause = cause_find(graph, graph->start);
    if (!is_particular(graph, &cause, &suspects))
        cause_blame(graph, &cause, &suspects);
    VEC_FREE(&suspects);
    return cause;
}
