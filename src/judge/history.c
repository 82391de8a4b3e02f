#include "judge/history.h"

#include <sys/param.h>

#include "base/hash.h"
#include "judge/device.h"
#include "judge/progress.h"
#include "judge/stays.h"
#include "judge/work.h"
#include "model/noted.h"

#define LEAST_STAY (500 * MILLISECOND) /* a sweep holds a breakpoint for a little less */

static void remember(const struct process *process, struct thread *thread,
                     const struct job_history *job)
{
    const struct thread_sample *sample = &thread->sample;
    struct thread_history *history = &thread->history;
    duration now = job->now;
    bool ran = sample->ran && !thread_disregards(thread, DISREGARD(TICKS));
    bool has_moved = work_by_steps(process, thread);
    uint64_t new_mark =
        hash_number(hash_number(HASH_START, (uint64_t)thread->tid), (uint64_t)job->read_at);

    /* A thread that is woken in vain may touch a page, as HotSpot does to count that. */
    if ((has_moved && !sample->only_paged) || !history->rest_mark)
        history->rest_mark = new_mark;
    if (sample->is_new || job->suspended) {
        *history = (struct thread_history){
            .progressed_at = now,
            .woke_at = now,
            .was_runnable = sample->state == 'R',
            .window_start = now,
            .window = sample->counters,
            .window_preemptions = sample->preemptions,
            .spin_mark = history->spin_mark,
            .backlog = history->backlog,
            .rest_mark = history->rest_mark,
            .looked_at = now,
        };
        return;
    }

    if (work_by_cpu(thread, now)) {
        history->worked_at = history->progressed_at = now;
        history->rest_mark = new_mark;
    }
    if (has_moved)
        history->progressed_at = now;

    if (history->progressed_at == now)
        history->stayed_for = 0;
    else if (sample->stayed_in_call)
        history->stayed_for += now - history->looked_at;
    history->looked_at = now;

    if (history->progressed_at == now)
        history->period = 0;
    else if (ran && history->woke_at > history->progressed_at)
        history->period = now - history->woke_at;
    if (ran || history->progressed_at == now)
        history->woke_at = now;
    history->still_looks = history->woke_at == now ? 0 : history->still_looks + 1;
}

/* A runtime's structures are read while it runs, and its collector may be moving them. */
static void remember_owner(struct thread *thread)
{
    uint64_t mark = hash_string(HASH_START, thread_wait(thread)->object);

    if (!thread->sample.was_read)
        return;
    VEC_EACH (holder, &thread_wait(thread)->holders)
        mark = hash_number(hash_number(mark, (uint64_t)holder->id), holder->task);
    mark = thread_wait(thread)->is_managed ? mark : 0;
    thread->history.owner_is_new = mark && mark != thread->history.owner_mark;
    thread->history.owner_mark = mark;
}

/*
 * One wake-up from a timed wait may be a short sleep followed by a long one, so ticking takes
 * two. An untimed wait is ended by another thread, so one wake-up shows that such a thread exists.
 */
static bool is_ticking(const struct thread *thread, duration now, duration patience)
{
    const struct thread_history *history = &thread->history;
    duration asleep_for = now - history->woke_at;

    if (thread_wait(thread)->deadline == DEADLINE_NONE)
        return history->woke_at > history->progressed_at && asleep_for < patience;
    return history->period > 0 && asleep_for < MAX(patience, 2 * history->period);
}

static enum thread_state state_of(const struct thread *thread, const struct job_history *job,
                                  duration patience)
{
    const struct thread_sample *sample = &thread->sample;

    if (!thread_is_live(thread))
        return THREAD_ZOMBIE;
    if (sample->state == 'T' || sample->state == 't')
        return THREAD_STOPPED;
    if (thread_does_chores(thread) && !thread->history.is_starved)
        return THREAD_PARKED;
    if (job->now > 0 && !job->suspended &&
        (thread->history.progressed_at == job->now || thread->history.is_starved))
        return THREAD_ACTIVE;
    if (sample->state == 'R' && !thread_spins(thread))
        return THREAD_ACTIVE;
    if (thread_wait(thread)->kind == WAIT_NONE)
        return THREAD_UNKNOWN;
    if (thread_wait(thread)->deadline == DEADLINE_RETRY)
        return THREAD_PARKED;
    if (is_ticking(thread, job->now, patience))
        return THREAD_TICKING;
    return thread_wait(thread)->deadline == DEADLINE_NONE ? THREAD_PARKED : THREAD_TIMED;
}

/* A zombie is still listed, but its exit is progress: its parent is about to act on it. */
static bool has_lost_thread(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        /* Between sweeps, counters are remembered and states are not. */
        bool was_live = thread->state != THREAD_ZOMBIE && thread->state != THREAD_UNKNOWN;

        if (!thread_is_live(thread) && (was_live || thread->sample.ran))
            return true;
    }
    return process->sample.lost_thread;
}

/*
 * Sweeps hold a breakpoint for only part of the patience. That catches a loop of short calls, and
 * calls that are long with every rank inside them move bulk data, which only an adapter hides.
 */
bool history_may_hide_progress(const struct thread *thread, duration patience)
{
    enum transport transport = thread_wait(thread)->transport;
    duration needed = transport == TRANSPORT_ADAPTER ? patience : MIN(patience, LEAST_STAY);

    return transport != TRANSPORT_VISIBLE && thread->history.stayed_for < needed;
}

void history_set_states(struct snapshot *snapshot, duration patience)
{
    snapshot->history.patience = patience;
    THREAD_EACH (process, thread, snapshot)
        thread->state = state_of(thread, &snapshot->history, patience);
}

/* While a thread is kept from its work, the patience does not run. Nor does it start again. */
static void pause_patience(struct snapshot *snapshot, duration elapsed)
{
    struct job_history *job = &snapshot->history;
    duration quiet_since = job->now - progress_measure(snapshot, job->patience).quiet_for;

    job->active_at = MIN(quiet_since + elapsed, job->now);
    job->light_since = MIN(job->light_since + elapsed, job->now);
}

/* Returns whether a thread of it is starved of a CPU. */
static bool remember_process(struct process *process, struct job_history *job)
{
    duration device_read_at = MIN(process->devices.read_at, job->now);
    bool is_starved = false;

    if (device_state(process) == DEVICE_WORKING) {
        job->active_at = MAX(job->active_at, device_read_at);
        job->light_since = MAX(job->light_since, device_read_at);
    }
    if (has_lost_thread(process) && !process_is_frameworks(process))
        job->active_at = process->history.tasks.since = job->now;
    VEC_EACH (thread, &process->threads) {
        remember(process, thread, job);
        remember_owner(thread);
        if (thread_role(thread) == ROLE_SERVICE && !process_does_chores(process))
            job->active_at = MAX(job->active_at, thread->history.worked_at);
        is_starved |= thread->history.is_starved;
    }
    return is_starved;
}

void history_add(struct snapshot *snapshot, duration patience)
{
    struct job_history *job = &snapshot->history;
    duration elapsed = MAX(job->now - job->looked_at, 0);
    bool is_starved = false;

    if (snapshot->lost_process || job->suspended)
        job->active_at = job->now;
    VEC_EACH (process, &snapshot->processes)
        is_starved |= remember_process(process, job);
    stays_remember(snapshot, patience);
    history_set_states(snapshot, patience);
    if (is_starved)
        pause_patience(snapshot, elapsed);
}

/* For a moment of which 0 means "never". */
static void shift_if_set(duration *moment, duration by)
{
    *moment += *moment ? by : 0;
}

void history_join(struct job_history *whole, struct snapshot *part)
{
    const struct job_history *own = &part->history;
    duration by = whole->now - own->now;

    VEC_EACH (process, &part->processes) {
        shift_if_set(&process->limit.due_at, whole->read_at - own->read_at);
        shift_if_set(&process->history.timer_due_at, by);
        shift_if_set(&process->devices.read_at, by);
        process->history.tasks.since += by;
        VEC_EACH (thread, &process->threads) {
            shift_if_set(&thread->history.worked_at, by);
            shift_if_set(&thread->history.reaped_at, by);
            thread->history.stay.since += by;
            thread->history.progressed_at += by;
            thread->history.woke_at += by;
        }
    }
    whole->active_at = MAX(whole->active_at, own->active_at + by);
    whole->recent_since = MAX(whole->recent_since, own->recent_since + by);
    whole->light_since =
        whole->light_since && own->light_since ? MAX(whole->light_since, own->light_since + by) : 0;
    whole->suspended |= own->suspended;
}
