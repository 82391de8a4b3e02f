#include "judge/clock.h"

#include <sys/param.h>

#include "base/hash.h"
#include "judge/work.h"
#include "model/noted.h"

/* A rule that says any of these knows what its thread's turns do. */
#define EXCUSES (DISREGARD(WAKES) | DISREGARD(CHORES) | DISREGARD(DEADLINE) | DISREGARD(LISTENER))

uint64_t task_bit(uint64_t id)
{
    return UINT64_C(1) << hash_number(HASH_START, id) % 61;
}

bool task_is_librarys(const struct process *process, uint64_t id)
{
    return id && process->history.library_tasks & task_bit(id);
}

/* Where ownership is proof, it does not matter how recently the thread was last let through. */
bool clock_stirs(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;
    enum deadline deadline = thread_wait(thread)->deadline;

    if (thread->errand && !thread_disregards(thread, EXCUSES))
        return true;
    if (graph->discounts_ticks &&
        (deadline == DEADLINE_APPLICATION ||
         (thread_counts(thread) && progress_has_stirred(graph->progress, thread))))
        return true;
    return thread->state == THREAD_TICKING &&
           (deadline == DEADLINE_APPLICATION || (thread_counts(thread) && !wait_is_owned(party)));
}

bool clock_runs_library_timers(struct party party)
{
    const struct process *process = party.process;

    if (party.thread->role == ROLE_APPLICATION &&
        (!wait_is_event_loop(&party.thread->wait) ||
         (party.thread->history.author == AUTHOR_USER && !process->history.has_own_tasks)))
        return false;
    VEC_EACH (timer, &process->timers) {
        if (!task_is_librarys(process, timer->wakes))
            return false;
    }
    return process->timers.count > 0 && !process->has_unread_tasks;
}

bool clock_is_librarys(struct party party)
{
    enum author author = party.thread->history.author;

    return author == AUTHOR_LIBRARY || (author != AUTHOR_USER && thread_is_helper(party.thread)) ||
           clock_runs_library_timers(party);
}

bool clock_awaits_new_deadline(const struct progress *progress, const struct thread *thread)
{
    const struct turns *turns = &thread->history.turns;

    return thread_wait(thread)->deadline == DEADLINE_APPLICATION &&
           MAX(turns->timeout, progress_still_for(progress, thread)) >
               MAX(progress->patience, turns->passed + turns->passed / 2);
}

bool clock_may_be(const struct progress *progress, struct party party)
{
    const struct thread *thread = party.thread;

    return clock_is_librarys(party) && !thread->errand &&
           !(thread->callback && thread_counts(thread)) && !work_is_over_a_clock(thread) &&
           !clock_awaits_new_deadline(progress, thread);
}

/* Following begins a little before the patience has run out. */
duration clock_left_to_follow(const struct progress *progress, const struct thread *thread)
{
    return MAX(progress->horizon - progress->patience, SECOND) - thread->history.followed_for;
}
