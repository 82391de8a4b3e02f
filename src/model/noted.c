#include "model/noted.h"

#include <sys/param.h>

const struct wait *thread_wait(const struct thread *thread)
{
    return thread->noted_wait.kind != WAIT_NONE ? &thread->noted_wait : &thread->wait;
}

enum thread_role thread_role(const struct thread *thread)
{
    if (thread_disregards(thread, DISREGARD(WAKES) | DISREGARD(CHORES)))
        return ROLE_SERVICE;
    return thread->role == ROLE_APPLICATION && thread_is_helper(thread) ? ROLE_DELEGATE
                                                                        : thread->role;
}

bool thread_disregards(const struct thread *thread, unsigned disregards)
{
    return notes_disregard(&thread->notes, disregards);
}

bool thread_spins(const struct thread *thread)
{
    return thread->sample.spin_mark || thread_disregards(thread, DISREGARD(CPU));
}

bool thread_is_helper(const struct thread *thread)
{
    return thread_disregards(thread, DISREGARD(BLAME) | DISREGARD(CHORES));
}

bool thread_does_chores(const struct thread *thread)
{
    return thread_disregards(thread, DISREGARD(CHORES));
}

bool process_is_frameworks(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->history.author == AUTHOR_USER && !thread_does_chores(thread))
            return false;
    }
    return process_does_chores(process);
}

bool process_does_chores(const struct process *process)
{
    return process && process_disregards(process, DISREGARD(CHORES));
}

bool process_tasks_are_chores(const struct process *process)
{
    return process_does_chores(process) && !process->history.has_own_tasks;
}

bool thread_is_launcher(const struct thread *thread)
{
    return thread_is_helper(thread) && notes_await(&thread->notes, AWAITS_CHILDREN);
}

bool thread_awaits_result(const struct thread *thread)
{
    return notes_await(&thread->notes, AWAITS_RESULT) ||
           notes_await(&thread->notes, AWAITS_WORKERS);
}

bool process_disregards(const struct process *process, unsigned disregards)
{
    return notes_disregard(&process->notes, disregards);
}

uint64_t process_caught_signals(const struct process *process)
{
    return process_disregards(process, DISREGARD(HANDLERS)) ? 0 : process->caught_signals;
}

uint64_t process_own_signals(const struct process *process)
{
    uint64_t signals = process_caught_signals(process) & ~process->reserved_signals;

    VEC_EACH (note, &process->notes)
        signals &= ~note->signals;
    return signals;
}

bool process_only_waits(const struct process *process)
{
    return process_disregards(process, DISREGARD(KILLS)) && !process->has_timer;
}

duration process_limit_due_at(const struct process *process)
{
    duration own = process->limit.due_at, noted = process->noted_limit_at;

    return own && noted ? MIN(own, noted) : MAX(own, noted);
}
