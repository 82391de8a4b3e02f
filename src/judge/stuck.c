#include "judge/stuck.h"

#include <sys/param.h>

#include "model/noted.h"

#define MAX_AWAITS 64

bool stuck_defers_to_tasks(struct party party)
{
    const struct thread *thread = party.thread;

    if (!party.process->history.has_own_tasks)
        return false;
    if (thread_role(thread) != ROLE_APPLICATION || thread_wait(thread)->kind == WAIT_NONE)
        return true;
    if (thread_wait(thread)->kind != WAIT_POLL)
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
    VEC_EACH (holder, &thread_wait(party.thread)->holders) {
        if (holder->set ? holder->set->has_only_sharers
                        : holder->kind == HOLDER_SHARER && holder->id != party.process->pid)
            return false;
    }
    return party.thread->tid == party.process->pid &&
           thread_wait(party.thread)->kind != WAIT_POLL &&
           !progress_has_stirred(progress, party.thread) && !waits_for_other_process(party);
}

static bool stuck_thread(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);

    if (!party.thread ||
        progress_waited_for(graph->progress, party.thread) < graph->progress->patience ||
        stuck_defers_to_tasks(party))
        return false;
    if (party.thread->state == THREAD_STOPPED)
        return true;
    if (thread_wait(party.thread)->deadline == DEADLINE_APPLICATION &&
        !party.thread->history.turns.has_timed_out &&
        party.thread->history.turns.timeout <= graph->progress->horizon)
        return false;
    if (!party.thread->history.own_place)
        return is_foreign_work(graph->progress, party);

    /* One that waits for another process fares as that does, unless they wait for each other. */
    return !waits_for_other_process(party) || vertex_at(graph, vertex)->cycle != NO_VERTEX;
}

/* Whether the task, or one that it awaits, is in a wait that no timer will end. */
static bool ends_in_untimed_wait(const struct process *process, const struct task *first)
{
    const struct task *tasks[MAX_AWAITS] = { first };
    size_t count = 1;

    for (size_t i = 0; i < count; i++) {
        if (!tasks[i] || task_is_timed(process, tasks[i]))
            continue;
        if (wait_can_be_stuck(&tasks[i]->wait))
            return true;
        VEC_EACH (holder, &tasks[i]->wait.holders) {
            if (holder->kind == HOLDER_TASK && count < MAX_AWAITS)
                tasks[count++] = process_task(process, holder->task);
        }
    }
    return false;
}

static bool stuck_tasks(const struct progress *progress, const struct process *process)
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
            others_wait |= wait_can_be_stuck(&task->wait);
    }
    if (!main_task)
        return others_wait;

    /* Beside a main task that keeps waking, others that do are more likely work than heartbeats. */
    if (task_is_timed(process, main_task))
        return wait_can_be_stuck(&main_task->wait) && !others_tick;
    return ends_in_untimed_wait(process, main_task);
}

bool stuck_vertex(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);

    return party.thread ? stuck_thread(graph, vertex)
                        : party.process && stuck_tasks(graph->progress, party.process);
}
