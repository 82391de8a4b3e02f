#include "judge/stuck.h"

#include <sys/param.h>

#define MAX_AWAITS 64

/* A sleeper awaits nothing, and one that awaits the end of another fares as that one does. */
static bool can_be_stuck(const struct wait *wait)
{
    return wait->kind != WAIT_NONE && wait->kind != WAIT_SLEEP && wait->kind != WAIT_CHILD &&
           wait->kind != WAIT_JOIN;
}

/* A daemon's timed wait only paces it. */
static duration waited_for(const struct progress *progress, const struct thread *thread)
{
    const struct thread_history *history = &thread->history;

    if (thread->role != ROLE_APPLICATION ||
        (thread->state != THREAD_STOPPED && !can_be_stuck(&thread->wait)))
        return 0;
    if (thread->wait.deadline != DEADLINE_APPLICATION)
        return progress_still_for(progress, thread);
    if (thread->is_daemon)
        return 0;
    return progress->now - MAX(history->stay.since, MAX(history->worked_at, history->reaped_at));
}

duration stuck_for(const struct snapshot *snapshot, const struct progress *progress)
{
    duration light_since = snapshot->history.light_since, longest = 0;

    VEC_EACH (process, &snapshot->processes) {
        if (process->history.tasks.place)
            longest = MAX(longest, progress->now - process->history.tasks.since);
        VEC_EACH (thread, &process->threads)
            longest = MAX(longest, waited_for(progress, thread));
    }
    return light_since ? MAX(MIN(longest, progress->now - light_since), 0) : 0;
}

bool stuck_defers_to_tasks(struct party party)
{
    const struct thread *thread = party.thread;

    if (!party.process->history.has_own_tasks)
        return false;
    if (thread->role != ROLE_APPLICATION || thread->wait.kind == WAIT_NONE)
        return true;
    if (thread->wait.kind != WAIT_POLL)
        return false;
    VEC_EACH (task, &party.process->tasks) {
        if (task->thread == thread->tid)
            return false;
    }
    return true;
}

/* A program that the user did not write has its work in its main thread, if anywhere. */
static bool is_foreign_work(const struct progress *progress, struct party party)
{
    VEC_EACH (holder, &party.thread->wait.holders) {
        if (holder->set ? holder->set->has_only_sharers
                        : holder->kind == HOLDER_SHARER && holder->id != party.process->pid)
            return false;
    }
    return party.thread->tid == party.process->pid && party.thread->wait.kind != WAIT_POLL &&
           !progress_has_stirred(progress, party.thread) && !waits_for_other_process(party);
}

bool stuck_thread(const struct wait_graph *graph, size_t node)
{
    struct party party = party_at(graph, node);

    if (!party.thread || waited_for(graph->progress, party.thread) < graph->progress->patience ||
        stuck_defers_to_tasks(party))
        return false;
    if (party.thread->state == THREAD_STOPPED)
        return true;
    if (party.thread->wait.deadline == DEADLINE_APPLICATION &&
        !party.thread->history.turns.has_timed_out)
        return false;
    if (!party.thread->history.own_place)
        return is_foreign_work(graph->progress, party);

    /* One that waits for another process fares as that does, unless they wait for each other. */
    return !waits_for_other_process(party) || node_at(graph, node)->cycle != NO_NODE;
}

/* Whether the task, or one that it awaits, is in a wait that no timer will end. */
static bool ends_in_untimed_wait(const struct process *process, const struct task *first)
{
    const struct task *tasks[MAX_AWAITS] = { first };
    size_t count = 1;

    for (size_t i = 0; i < count; i++) {
        if (!tasks[i] || task_is_timed(process, tasks[i]))
            continue;
        if (can_be_stuck(&tasks[i]->wait))
            return true;
        VEC_EACH (holder, &tasks[i]->wait.holders) {
            if (holder->kind == HOLDER_TASK && count < MAX_AWAITS)
                tasks[count++] = process_task(process, holder->task);
        }
    }
    return false;
}

bool stuck_tasks(const struct progress *progress, const struct process *process)
{
    const struct task *main_task = NULL;
    bool others_wait = false, others_tick = false;

    if (!process->history.has_own_tasks ||
        progress_is_recent(progress, process->history.tasks.since))
        return false;
    VEC_EACH (task, &process->tasks) {
        if (task->is_main)
            main_task = task;
        else if (task_is_timed(process, task))
            others_tick = true;
        else
            others_wait |= can_be_stuck(&task->wait);
    }
    if (!main_task)
        return others_wait;

    /* Beside a main task that keeps waking, others that do are more likely work than heartbeats. */
    if (task_is_timed(process, main_task))
        return can_be_stuck(&main_task->wait) && !others_tick;
    return ends_in_untimed_wait(process, main_task);
}
