#include "judge/way_out.h"

#include <sys/param.h>

#include "judge/history.h"
#include "model/signals.h"

/* A limit that is due within so many patiences is the user's own answer to a hang. */
#define LIMIT_PATIENCES 10
#define LIMIT_LATENESS (10 * SECOND) /* its start is only estimated, and a kill takes time */
#define MAX_GENERATIONS 64

static bool is_soon(const struct wait_graph *graph, duration due)
{
    return due > -LIMIT_LATENESS && due <= LIMIT_PATIENCES * graph->progress->patience;
}

/* srun --wait counts from the exit of a task, and any was before the job fell quiet. */
static duration time_left(const struct wait_graph *graph, const struct process *limiter)
{
    const struct limit *limit = &limiter->limit;
    duration after_quiet = limit->after_quiet - graph->progress->quiet_for;

    if (limit->after_quiet && is_soon(graph, after_quiet))
        return after_quiet;
    return limit->due_at ? limit->due_at - graph->snapshot->history.read_at : DURATION_MAX;
}

static bool has_limit(const struct wait_graph *graph, const struct process *process)
{
    return (process->limit.due_at || process->limit.after_quiet) &&
           is_soon(graph, time_left(graph, process));
}

const struct process *way_out_limiter(const struct wait_graph *graph, const struct process *process)
{
    for (int i = 0; process && i < MAX_GENERATIONS; i++) {
        if (has_limit(graph, process))
            return process;
        process = snapshot_process(graph->snapshot, process->ppid);
    }
    return graph->detached_limiter && has_limit(graph, graph->detached_limiter)
               ? graph->detached_limiter
               : NULL;
}

bool way_out_limit_due(const struct wait_graph *graph, struct party party, duration *due)
{
    const struct process *limiter = way_out_limiter(graph, party.process);

    *due = limiter ? time_left(graph, limiter)
                   : party.thread->wait.limit - progress_still_for(graph->progress, party.thread);
    return limiter || (party.thread->wait.limit && is_soon(graph, *due));
}

bool way_out_wakes_soon(const struct wait_graph *graph, const struct thread *thread)
{
    duration due = thread->wait.timeout - progress_still_for(graph->progress, thread);

    return thread->state == THREAD_TIMED && thread->wait.deadline == DEADLINE_APPLICATION &&
           thread->wait.timeout && is_soon(graph, MAX(due, 0));
}

uint64_t way_out_signals(const struct process *process)
{
    /* Only a child sends SIGCHLD, so that is an edge of the graph. */
    return process->caught_signals & ~process->reserved_signals &
           ~(END_REQUESTS | SIGNAL_BIT(SIGCHLD));
}

/*
 * A timeout that cannot be read is at least as long as its thread has slept. In the end that makes
 * it one which, when the patience ran out, was due too late to count as a limit.
 */
static bool may_time_out_soon(const struct wait_graph *graph, const struct thread *thread)
{
    duration past_patience =
        progress_still_for(graph->progress, thread) - graph->progress->patience;

    return thread->wait.may_time_out && is_soon(graph, MAX(past_patience, 0));
}

/*
 * A timer that fires once may be a limit on any thread's step, which it enforces by an exit or an
 * abort. Near its end a long one may be taken for periodic, so the history counts too.
 */
static bool has_timer(const struct wait_graph *graph, const struct process *process)
{
    duration left = process->history.timer_due_at - graph->progress->now;

    VEC_EACH (timer, &process->timers) {
        if (timer->period ? left > 0 && is_soon(graph, left) : is_soon(graph, timer->due))
            return true;
    }
    return process->has_timer;
}

static enum way_out way_out_of_wait(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;
    const struct wait *wait = &thread->wait;

    if (thread->state == THREAD_UNKNOWN)
        return WAY_UNREAD;
    if (wait->deadline == DEADLINE_GIVE_UP)
        return WAY_GIVE_UP;

    /* Where ownership is proof, it does not matter how recently the thread was last let through. */
    if (thread->state == THREAD_TICKING && (wait->deadline == DEADLINE_APPLICATION ||
                                            (thread_counts(thread) && !wait_is_owned(party))))
        return WAY_TICKS;
    if (wait->reach >= REACH_OUTSIDE &&
        !(wait_is_for_remote_tasks(wait) && graph->snapshot->scope.has_all_nodes))
        return wait->reach == REACH_OTHER_NODES ? WAY_OTHER_NODES : WAY_OUTSIDE;
    if (may_time_out_soon(graph, thread))
        return WAY_UNREAD_TIMEOUT;
    if (history_may_hide_progress(thread, graph->progress->patience))
        return WAY_UNSEEN_MESSAGES;

    /* A process that cannot be seen may hold or share anything, and kill any other. */
    bool is_private = wait->kind == WAIT_JOIN || (wait_is_for_lock(wait) && wait_is_owned(party) &&
                                                  !waits_for_other_process(party));
    return graph->has_hidden_process && !is_private ? WAY_HIDDEN_CHILD : WAY_CLOSED;
}

enum way_out way_out_of(const struct wait_graph *graph, struct party party)
{
    bool is_stopped = party.thread->state == THREAD_STOPPED;
    enum way_out way = is_stopped ? WAY_CLOSED : way_out_of_wait(graph, party);
    duration due;

    if (way != WAY_CLOSED)
        return way;
    if (way_out_limit_due(graph, party, &due))
        return WAY_LIMIT;
    if (is_stopped)
        return party.process->stopped_by_terminal ? WAY_CLOSED : WAY_CONTINUE;

    /* A handler can leave any wait, by exit() or longjmp(), and a timer's signal can kill. */
    if (way_out_signals(party.process))
        return WAY_SIGNAL;
    return has_timer(graph, party.process) ? WAY_TIMER : WAY_CLOSED;
}

enum hope way_out_hope(enum way_out way)
{
    return way == WAY_CLOSED ? HOPE_NONE : way >= WAY_LIMIT ? HOPE_INTERRUPTION : HOPE_SOME;
}
