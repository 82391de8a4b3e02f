#include "judge/horizon.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "judge/clock.h"
#include "judge/stuck.h"
#include "judge/way_out.h"
#include "model/noted.h"

#define SETTLING_TIME SECOND /* threads come to rest one after another */

/* One that another wakes may rest for longer than the patience between its turns. */
static bool has_woken(const struct progress *progress, struct party party)
{
    duration stall = MAX(progress->quiet_for, progress->stalled_for) - SETTLING_TIME;

    /* A runtime may run a library's task on any of its threads, which then only seem idle. */
    return (thread_counts(party.thread) || clock_runs_library_timers(party)) &&
           progress_still_for(progress, party.thread) < MIN(stall, progress->horizon);
}

static bool has_turns(const struct wait_graph *graph, struct party party)
{
    return party.thread && thread_is_live(party.thread) &&
           (clock_stirs(graph, party) || has_woken(graph->progress, party));
}

/* The vertices that could move the chain, and those elsewhere in the job that may be at work. */
static vertex_vec list_involved(const struct wait_graph *graph)
{
    vertex_vec involved = graph_walk(&graph->solved, graph->start, BOND_KILL);
    AUTO_FREE bool *is_listed = alloc_zeroed(graph->solved.vertices.count, sizeof *is_listed);

    VEC_EACH (vertex, &involved)
        is_listed[*vertex] = true;
    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        struct party party = party_at(graph, vertex);

        if (party.thread && !is_listed[vertex] &&
            ((clock_runs_library_timers(party) && has_woken(graph->progress, party)) ||
             (thread_counts(party.thread) && progress_has_stirred(graph->progress, party.thread))))
            VEC_PUSH(&involved, vertex);
    }
    return involved;
}

static duration left_for(const struct wait_graph *graph, struct party party)
{
    const struct progress *progress = graph->progress;
    const struct thread *thread = party.thread;

    if (!thread)
        return party.process && party.process->history.has_own_tasks
                   ? progress->horizon - (progress->now - party.process->history.tasks.since)
                   : 0;
    if (!has_turns(graph, party)) {
        bool matters = thread->history.author == AUTHOR_USER || thread_wait(thread)->may_time_out;

        return matters && thread_is_live(thread) && !stuck_defers_to_tasks(party)
                   ? progress->horizon - progress_still_for(progress, thread)
                   : 0;
    }
    if (!clock_may_be(progress, party) || !thread->history.followed_for)
        return HORIZON_NEVER;
    return clock_left_to_follow(progress, thread);
}

duration horizon_left(const struct wait_graph *graph)
{
    vertex_vec involved = list_involved(graph);
    bool has_clock = false, has_stuck_work = false;
    duration left = 0;

    VEC_EACH (vertex, &involved) {
        left = MAX(left, left_for(graph, party_at(graph, *vertex)));
        has_clock |= has_turns(graph, party_at(graph, *vertex));
        has_stuck_work |= stuck_vertex(graph, *vertex);
    }
    VEC_FREE(&involved);

    /* Where nothing of the user's waits, the ticks are the job. */
    if (has_clock)
        return has_stuck_work ? left : HORIZON_NEVER;
    return graph->discounts_ticks || left == 0 ? HORIZON_NEVER : left;
}

void horizon_mark_unproved(const struct wait_graph *graph, bool *is_wanted)
{
    vertex_vec involved = list_involved(graph);

    VEC_EACH (vertex, &involved) {
        struct party party = party_at(graph, *vertex);

        if (has_turns(graph, party) && clock_may_be(graph->progress, party) &&
            clock_left_to_follow(graph->progress, party.thread) > 0)
            is_wanted[*vertex] = true;
    }
    VEC_FREE(&involved);
}

static bool may_be_watchdog(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;

    if (!thread_is_live(thread) || !thread_counts(thread) || clock_is_librarys(party) ||
        thread_wait(thread)->deadline == DEADLINE_RETRY)
        return false;
    if (thread_wait(thread)->deadline == DEADLINE_APPLICATION)
        return thread->state != THREAD_TIMED || way_out_wakes_soon(graph, thread);
    return thread->state == THREAD_TICKING && !wait_is_owned(party);
}

struct party horizon_find_watchdog(const struct wait_graph *graph, const struct cause *cause)
{
    const struct process *process = NULL;

    VEC_EACH (vertex, &cause->chain) {
        if (process == party_at(graph, *vertex).process)
            continue;
        process = party_at(graph, *vertex).process;
        VEC_EACH (thread, &process->threads) {
            if (may_be_watchdog(graph, (struct party){ process, thread }))
                return (struct party){ process, thread };
        }
        VEC_EACH (timer, &process->timers) {
            if (timer->period && !task_is_librarys(process, timer->wakes) &&
                !process_tasks_are_chores(process))
                return (struct party){ process, NULL };
        }
    }
    return (struct party){ 0 };
}
