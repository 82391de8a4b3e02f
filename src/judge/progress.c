#include "judge/progress.h"

#include <sys/param.h>

#define SETTLING_LOOKS 3
#define SETTLING_TIME SECOND

struct progress progress_measure(const struct snapshot *snapshot, duration patience)
{
    const struct job_history *job = &snapshot->history;
    duration latest = job->active_at;
    bool running = false;

    /* This is recomputed at each look: a thread may since have been classed as a service thread. */
    THREAD_EACH (process, thread, snapshot) {
        if (thread->role != ROLE_SERVICE) {
            latest = MAX(latest, thread->history.progressed_at);
            running |= thread->state == THREAD_ACTIVE;
        }
    }

    /* On a busy machine, a thread that computes need not get its share between two close looks. */
    bool goes_on = running && job->now - latest < SETTLING_TIME;
    return (struct progress){
        .patience = patience,
        .now = job->now,
        .active = !job->suspended && (goes_on || (job->now > 0 && latest == job->now)),
        .quiet_for = job->now - latest,
    };
}

bool progress_is_recent(const struct progress *progress, duration time)
{
    return progress->now - time < progress->patience;
}

bool progress_has_stirred(const struct progress *progress, const struct thread *thread)
{
    return thread_is_live(thread) && (thread->state == THREAD_ACTIVE ||
                                      progress_is_recent(progress, thread->history.progressed_at));
}

bool progress_has_worked(const struct progress *progress, const struct thread *thread)
{
    return thread->history.worked_at > 0 && progress_is_recent(progress, thread->history.worked_at);
}

bool progress_has_settled(const struct progress *progress, const struct thread *thread)
{
    bool retries = thread->wait.is_managed && thread->wait.deadline == DEADLINE_RETRY;

    return (retries || thread->history.still_looks >= SETTLING_LOOKS) &&
           progress_still_for(progress, thread) >= SETTLING_TIME;
}

duration progress_still_for(const struct progress *progress, const struct thread *thread)
{
    bool retrying = thread->wait.deadline == DEADLINE_RETRY;
    return progress->now - (retrying ? thread->history.progressed_at : thread->history.woke_at);
}
