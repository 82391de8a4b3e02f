#include "judge/progress.h"

#include <sys/param.h>

#include "judge/device.h"
#include "model/noted.h"

#define HORIZON_PATIENCES 10
#define SETTLING_LOOKS 3
#define READING_TIME (5 * SECOND) /* a GPU's reading is so old by the time of the next */
#define SETTLING_TIME SECOND
#define ENDLESS (3650 * DAY)

bool wait_can_be_stuck(const struct wait *wait)
{
    return wait->kind != WAIT_NONE && wait->kind != WAIT_SLEEP && wait->kind != WAIT_CHILD &&
           wait->kind != WAIT_JOIN;
}

/* A daemon's timed wait only paces it. */
duration progress_waited_for(const struct progress *progress, const struct thread *thread)
{
    const struct thread_history *history = &thread->history;

    if (thread_role(thread) != ROLE_APPLICATION ||
        (thread->state != THREAD_STOPPED && !wait_can_be_stuck(thread_wait(thread))))
        return 0;
    if (thread_wait(thread)->deadline != DEADLINE_APPLICATION)
        return progress_still_for(progress, thread);
    if (thread->is_daemon)
        return 0;
    return progress->now - MAX(history->stay.since, MAX(history->worked_at, history->reaped_at));
}

static duration measure_stall(const struct snapshot *snapshot, const struct progress *progress)
{
    duration light_since = snapshot->history.light_since, longest = 0;

    VEC_EACH (process, &snapshot->processes) {
        if (process->history.tasks.place)
            longest = MAX(longest, progress->now - process->history.tasks.since);
        VEC_EACH (thread, &process->threads)
            longest = MAX(longest, progress_waited_for(progress, thread));
    }
    return light_since ? MAX(MIN(longest, progress->now - light_since), 0) : 0;
}

static bool has_working_device(const struct snapshot *snapshot, duration patience)
{
    VEC_EACH (process, &snapshot->processes) {
        if (device_state(process) == DEVICE_WORKING &&
            snapshot->history.now - process->devices.read_at - READING_TIME < patience)
            return true;
    }
    return false;
}

struct progress progress_measure(const struct snapshot *snapshot, duration patience)
{
    const struct job_history *job = &snapshot->history;
    duration latest = job->active_at;
    bool running = false, is_starved = false;

    /* This is recomputed at each look: a thread may since have been classed as a service thread. */
    THREAD_EACH (process, thread, snapshot) {
        if (thread_role(thread) != ROLE_SERVICE) {
            latest = MAX(latest, thread->history.progressed_at);
            running |= thread->state == THREAD_ACTIVE;
        }
        is_starved |= thread->history.is_starved;
    }

    /* On a busy machine, a thread that computes need not get its share between two close looks. */
    bool goes_on = is_starved || has_working_device(snapshot, patience) ||
                   (running && job->now - latest < SETTLING_TIME);
    struct progress progress = {
        .patience = patience,
        .horizon =
            MAX(snapshot->scope.horizon ?: MIN(patience, ENDLESS) * HORIZON_PATIENCES, patience),
        .now = job->now,
        .active = !job->suspended && (goes_on || (job->now > 0 && latest == job->now)),
        .quiet_for = job->now - latest,
        .unchanged_for = snapshot->files.paths ? job->now - snapshot->files.changed_at : 0,
    };

    /* Outside a batch job, a program may well do nothing but tick. */
    if (snapshot->scope.purpose == PURPOSE_TO_END && !snapshot->scope.brief)
        progress.stalled_for = measure_stall(snapshot, &progress);
    return progress;
}

/* A job that fell quiet soon after it got stuck is about to be judged as quiet. */
bool progress_has_stalled(const struct progress *progress, duration least)
{
    return progress->stalled_for >= least &&
           (progress->quiet_for >= least ||
            progress->stalled_for - progress->quiet_for >= least / 2);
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
    bool retries =
        thread_wait(thread)->is_managed && thread_wait(thread)->deadline == DEADLINE_RETRY;

    return (retries || thread->history.still_looks >= SETTLING_LOOKS) &&
           progress_still_for(progress, thread) >= SETTLING_TIME;
}

duration progress_still_for(const struct progress *progress, const struct thread *thread)
{
    bool retrying = thread_wait(thread)->deadline == DEADLINE_RETRY;
    return progress->now - (retrying ? thread->history.progressed_at : thread->history.woke_at);
}
