#include "judge/way_out.h"

#include <sys/param.h>

#include "judge/clock.h"
#include "judge/device.h"
#include "judge/history.h"
#include "model/noted.h"
#include "model/signals.h"

#define LIMIT_LATENESS (10 * SECOND) /* its start is only estimated, and a kill takes time */
#define MAX_GENERATIONS 64

/* A limit that is due before the horizon is the user's own answer to a hang. */
static bool is_soon(const struct wait_graph *graph, duration due)
{
    return due > -LIMIT_LATENESS && due <= graph->progress->horizon;
}

/* srun --wait counts from the exit of a task, and any was before the job fell quiet. */
static duration time_left(const struct wait_graph *graph, const struct process *limiter)
{
    const struct limit *limit = &limiter->limit;
    duration after_quiet = limit->after_quiet - graph->progress->quiet_for;

    if (limit->after_quiet && is_soon(graph, after_quiet))
        return after_quiet;
    duration due_at = process_limit_due_at(limiter);
    return due_at ? due_at - graph->snapshot->history.read_at : DURATION_MAX;
}

static bool has_limit(const struct wait_graph *graph, const struct process *process)
{
    return (process_limit_due_at(process) || process->limit.after_quiet) &&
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
                   : thread_wait(party.thread)->limit -
                         progress_still_for(graph->progress, party.thread);
    return limiter || (thread_wait(party.thread)->limit && is_soon(graph, *due));
}

bool way_out_wakes_soon(const struct wait_graph *graph, const struct thread *thread)
{
    duration due = thread_wait(thread)->timeout - progress_still_for(graph->progress, thread);

    return thread->state == THREAD_TIMED && thread_wait(thread)->deadline == DEADLINE_APPLICATION &&
           thread_wait(thread)->timeout && is_soon(graph, MAX(due, 0));
}

uint64_t way_out_signals(const struct process *process)
{
    /* Only a child sends SIGCHLD, so that is an edge of the graph. */
    return process_own_signals(process) & ~(END_REQUESTS | SIGNAL_BIT(SIGCHLD));
}

/*
 * A timer that fires once may be a limit on any thread's step, which it enforces by an exit or an
 * abort. Near its end a long one may be taken for periodic, so the history counts too.
 */
static bool has_timer(const struct wait_graph *graph, const struct process *process)
{
    duration left = process->history.timer_due_at - graph->progress->now;

    VEC_EACH (timer, &process->timers) {
        if (task_is_librarys(process, timer->wakes) || process_tasks_are_chores(process))
            continue;
        if (timer->period ? left > 0 && is_soon(graph, left) : is_soon(graph, timer->due))
            return true;
    }
    return process->has_timer && !process_disregards(process, DISREGARD(TIMERS));
}

/* A process that cannot be seen may hold or share anything else, and kill any other. */
static bool is_private(struct party party)
{
    const struct wait *wait = thread_wait(party.thread);

    return wait->kind == WAIT_JOIN ||
           (wait_is_for_lock(wait) && wait_is_owned(party) && !waits_for_other_process(party));
}

static bool is_clock(const struct wait_graph *graph, struct party party)
{
    return clock_stirs(graph, party) && clock_may_be(graph->progress, party);
}

/* A clock's turns show where its waits lead, and a new finding is confirmed by reading them. */
static bool is_between_readings(const struct wait_graph *graph, struct party party)
{
    return party.thread->sample.detail == DETAIL_OUTLINE && is_clock(graph, party);
}

/* No loop of short calls gets past a collective that a peer has not launched. */
static bool is_behind_collective(const struct wait_graph *graph, struct party party)
{
    return thread_wait(party.thread)->kind == WAIT_DEVICE &&
           standing_of(graph, party.process).number;
}

/* A reading says nothing of what the thread has launched since. */
static bool may_use_device(struct party party)
{
    const struct device_use *use = &party.process->devices;

    return device_state(party.process) != DEVICE_IDLE ||
           (use->is_open && thread_wait(party.thread)->kind == WAIT_DEVICE &&
            use->read_at < party.thread->history.progressed_at);
}

bool way_out_is_open(const struct wait_graph *graph, struct party party, enum way_out way)
{
    const struct thread *thread = party.thread;
    const struct wait *wait = thread_wait(thread);
    duration due;

    if (thread->state == THREAD_STOPPED && way != WAY_LIMIT)
        return way == WAY_CONTINUE && !party.process->stopped_by_terminal;
    switch (way) {
    case WAY_UNREAD:
        return thread->state == THREAD_UNKNOWN && !is_between_readings(graph, party);
    case WAY_GIVE_UP:
        return wait->deadline == DEADLINE_GIVE_UP;
    case WAY_TICKS:
        return clock_stirs(graph, party) && !clock_may_be(graph->progress, party);
    case WAY_CLOCK:
        return is_clock(graph, party);
    case WAY_OTHER_NODES:
        return wait->reach == REACH_OTHER_NODES &&
               !((wait_is_for_remote_tasks(wait) || wait->kind == WAIT_DEVICE) &&
                 graph->snapshot->scope.has_all_nodes);
    case WAY_OUTSIDE:
        if (wait->kind == WAIT_DEVICE && standing_of(graph, party.process).has_stranger)
            return true;
        return wait->reach == REACH_OUTSIDE && !is_between_readings(graph, party);
    case WAY_UNREAD_TIMEOUT: /* it is at least as long as its thread has slept */
        return wait->may_time_out &&
               progress_still_for(graph->progress, thread) < graph->progress->horizon;
    case WAY_DEVICE: /* at a kernel's end, its callback may end a wait on the host too */
        return may_use_device(party) && !wait_is_owned(party) &&
               !is_held_by_peers(graph, party.process);
    case WAY_UNSEEN_MESSAGES:
        return history_may_hide_progress(thread, graph->progress->patience) &&
               !is_behind_collective(graph, party);
    case WAY_HIDDEN_CHILD:
        return graph->has_hidden_process && !is_private(party);
    case WAY_LIMIT:
        return way_out_limit_due(graph, party, &due);
    case WAY_SIGNAL: /* a handler can leave any wait, by exit() or longjmp() */
        return way_out_signals(party.process);
    case WAY_TIMER:
        return has_timer(graph, party.process);
    default:
        return false;
    }
}

enum way_out way_out_of(const struct wait_graph *graph, struct party party)
{
    for (enum way_out way = WAY_CLOSED + 1; way < WAYS_OUT; way++) {
        if (way_out_is_open(graph, party, way))
            return way;
    }
    return WAY_CLOSED;
}

enum hope way_out_hope(enum way_out way)
{
    if (way >= WAY_UNREAD_TIMEOUT)
        return HOPE_CLOCK;
    return way == WAY_CLOSED ? HOPE_NONE : way >= WAY_LIMIT ? HOPE_INTERRUPTION : HOPE_SOME;
}
