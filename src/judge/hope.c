#include "judge/hope.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "judge/clock.h"
#include "judge/stuck.h"
#include "judge/way_out.h"
#include "model/noted.h"

/* What it has if it is not alive. */
static enum hope hope_of_waiter(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;
    enum hope open = way_out_hope(way_out_of(graph, party));

    if (thread->state == THREAD_STOPPED || !wait_is_owned(party) || open == HOPE_CLOCK)
        return MAX(open, HOPE_SLIGHT);

    /* A new finding is always confirmed, which is the second of the looks that must agree. */
    if (thread->history.owner_is_new && graph->snapshot->depth == DEPTH_CONFIRM)
        return HOPE_SOME;
    return progress_has_settled(graph->progress, thread) ? open : HOPE_SOME;
}

/* What tells one task of a framework from the next is among its chores, and so is not seen. */
static bool sleeps_in_tasks(const struct wait_graph *graph, struct party party)
{
    return thread_wait(party.thread)->kind == WAIT_SLEEP && party.thread->state == THREAD_TICKING &&
           thread_role(party.thread) == ROLE_APPLICATION && process_does_chores(party.process) &&
           process_does_chores(snapshot_process(graph->snapshot, party.process->ppid));
}

enum hope hope_of_thread(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;

    if (thread->state == THREAD_ZOMBIE)
        return HOPE_NONE;

    /* A debugger's stop is as good as a sleep. */
    if (thread->state == THREAD_ACTIVE || thread->sample.state == 't' ||
        sleeps_in_tasks(graph, party) ||
        (thread->state == THREAD_TIMED && thread_wait(thread)->deadline == DEADLINE_APPLICATION))
        return HOPE_ALIVE;
    return hope_of_waiter(graph, party);
}

/* A library's timer is a clock if it has had time to show that it does nothing. */
enum hope hope_of_timer(const struct progress *progress, const struct process *process,
                        const struct timer *timer)
{
    if (task_is_librarys(process, timer->wakes) &&
        (timer->period ? timer->period <= progress->horizon / 2 : timer->due <= progress->patience))
        return HOPE_CLOCK;
    return timer->period ? HOPE_SOME : HOPE_ALIVE;
}

enum hope hope_of_task(const struct task *task)
{
    if (task->thread)
        return HOPE_NONE;
    if (task->wait.kind == WAIT_NONE || task->wait.deadline == DEADLINE_APPLICATION ||
        (task->is_main && task->wait.kind == WAIT_SLEEP))
        return HOPE_ALIVE;
    return task->wait.reach >= REACH_OUTSIDE ? HOPE_SOME : HOPE_SLIGHT;
}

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

static bool is_timed(const struct thread *thread)
{
    return thread_wait(thread)->deadline == DEADLINE_APPLICATION;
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

static void find_stuck_work(const struct revision *revision)
{
    const struct wait_graph *graph = revision->graph;

    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        struct party party = party_at(graph, vertex);

        if (stuck_vertex(graph, vertex))
            note_stuck(revision, party.process,
                       party.thread && is_timed(party.thread) ? STUCK_RETRYING : STUCK_STILL);
    }
}

/*
 * A loop that sleeps is the work itself, unless it runs beside work that is stuck. Few start a
 * heartbeat beside a wait that itself keeps waking.
 */
static bool is_beside_stuck_work(const struct revision *revision, struct party party)
{
    size_t index = index_of(revision, party.process);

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
    const struct wait *wait = thread_wait(thread);
    bool has_worked = progress_has_worked(progress, thread);
    bool is_served = progress_has_stirred(progress, thread) && wait_leads_outside(wait) &&
                     thread->sample.detail > DETAIL_OUTLINE;
    bool is_heartbeat = wait->kind == WAIT_SLEEP && is_beside_stuck_work(revision, party);

    if (history->reaped_at && progress_is_recent(progress, history->reaped_at) && !is_heartbeat)
        return true;
    if (stuck_defers_to_tasks(party))
        return thread_role(thread) != ROLE_SERVICE &&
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

/*
 * A long sleep of the user's is no tick, and nor is a long timed wait, until it has been entered
 * again in a job that is not quiet. But a timeout beyond the horizon makes a wait no less of one.
 */
static bool awaits_deadline(const struct progress *progress, struct party party)
{
    const struct thread *thread = party.thread;
    const struct turns *turns = &thread->history.turns;
    bool sleeps = thread_wait(thread)->kind == WAIT_SLEEP;

    if (!is_timed(thread) || thread->state == THREAD_TICKING || clock_is_librarys(party) ||
        (!sleeps && turns->timeout > progress->horizon))
        return false;
    if (progress->quiet_for >= progress->patience)
        return true;
    return !stuck_defers_to_tasks(party) && (sleeps || !turns->has_timed_out) &&
           (turns->timeout >= progress->patience ||
            !progress_is_recent(progress, thread->history.woke_at));
}

static enum hope discount_thread(const struct revision *revision, struct party party,
                                 enum hope hope)
{
    const struct progress *progress = revision->graph->progress;
    const struct thread *thread = party.thread;

    if (!thread_is_live(thread) || thread->state == THREAD_STOPPED)
        return hope;
    if (thread_spins(thread))
        return thread_counts(thread) && progress_has_stirred(progress, thread) ? HOPE_ALIVE : hope;
    if (thread->history.is_starved || awaits_deadline(progress, party) ||
        (progress_is_recent(progress, thread->history.woke_at) && does_work(revision, party)))
        return HOPE_ALIVE;
    return hope_of_waiter(revision->graph, party);
}

/* That holds an allocation on purpose. */
static bool sleeps_for_ever(const struct process *process)
{
    VEC_EACH (task, &process->tasks) {
        if (task->is_main && task->wait.kind == WAIT_SLEEP)
            return !VEC_FIND(&process->timers, &(struct timer){ .wakes = task->id }, timer_compare);
    }
    return false;
}

/* The user's tasks are judged together. A library's tasks and timers are housekeeping. */
static enum hope discount_process(const struct revision *revision, const struct process *process,
                                  enum hope hope)
{
    const struct progress *progress = revision->graph->progress;
    const struct process_history *history = &process->history;
    size_t index = index_of(revision, process);

    if (progress->quiet_for >= progress->patience && sleeps_for_ever(process))
        return HOPE_ALIVE;
    if (!history->has_own_tasks)
        return MIN(hope, HOPE_SOME);
    if (progress_is_recent(progress, history->tasks.since) ||
        progress->now <= history->timer_due_at)
        return HOPE_ALIVE;
    return revision->within[index] || revision->below[index] ? MIN(hope, HOPE_SOME) : HOPE_ALIVE;
}

void hope_discount_ticks(struct wait_graph *graph)
{
    size_t count = graph->snapshot->processes.count;
    AUTO_FREE enum stuck_work *within = alloc_zeroed(count, sizeof *within);
    AUTO_FREE bool *below = alloc_zeroed(count, sizeof *below);
    const struct revision revision = { graph, within, below };

    find_stuck_work(&revision);
    for (size_t vertex = 0; vertex < graph->solved.vertices.count; vertex++) {
        struct party party = party_at(graph, vertex);
        enum hope *hope = &graph->solved.vertices.items[vertex].own_hope;

        *hope = party.thread    ? discount_thread(&revision, party, *hope)
                : party.process ? discount_process(&revision, party.process, *hope)
                                : MIN(*hope, HOPE_SOME);
    }
}
