#include "judge/progress.h"

#include <sys/param.h>

/* Over less than this, one timer tick of an idle runtime would look like work. */
#define CPU_WINDOW SECOND
#define BUSY_SHARE 100 /* a thread works if it uses more than one part in this of a CPU */
#define BURST_TOTAL (50 * MILLISECOND)
#define BURST_RUN (250 * MICROSECOND) /* more than a timer takes to wake; less than a busy turn */
#define SPINNING_SHARE 20             /* one that yields gets little of the CPU, but many turns */
#define SPINNING_TURNS 5
#define SETTLING_LOOKS 3
#define SETTLING_TIME SECOND

/* Whether it has used the CPU in earnest, or would have if the machine had let it. */
static bool has_worked(struct thread *thread, duration now)
{
    const struct counters *counters = &thread->sample.counters;
    struct thread_history *history = &thread->history;
    duration elapsed = now - history->window_start;
    duration used = counters->on_cpu - history->window.on_cpu;
    duration queued = counters->queued - history->window.queued;
    bool runnable = thread->sample.state == 'R';
    bool starved = queued > MAX(elapsed, CPU_WINDOW) / 2;
    bool worked = used > MAX(elapsed - queued, CPU_WINDOW) / BUSY_SHARE || starved ||
                  (runnable && history->was_runnable && !thread->sample.ran);

    /* Between looks that are minutes apart, a spell of real work can be a small share. */
    worked |=
        used > BURST_TOTAL && (uint64_t)used / BURST_RUN > counters->runs - history->window.runs;

    /* Spinning is no work; but one that hardly gets to spin cannot be seen to be stuck, either. */
    if (thread->sample.spin_mark)
        worked = runnable && elapsed >= CPU_WINDOW && used < elapsed / SPINNING_SHARE &&
                 counters->runs - history->window.runs < SPINNING_TURNS;
    if (worked || elapsed >= CPU_WINDOW) {
        history->window_start = now;
        history->window = *counters;
    }
    history->was_runnable = runnable;
    return worked;
}

static void remember(struct thread *thread, const struct progress *progress)
{
    const struct thread_sample *sample = &thread->sample;
    struct thread_history *history = &thread->history;
    duration now = progress->now;

    if (sample->is_new || progress->suspended) {
        *history = (struct thread_history){
            .progressed_at = now,
            .woke_at = now,
            .was_runnable = sample->state == 'R',
            .window_start = now,
            .window = sample->counters,
        };
        return;
    }

    if (has_worked(thread, now))
        history->worked_at = history->progressed_at = now;
    if (sample->progressed || sample->spin_mark != history->spin_mark)
        history->progressed_at = now;
    history->spin_mark = sample->spin_mark;

    if (history->progressed_at == now)
        history->period = 0;
    else if (sample->ran && history->woke_at > history->progressed_at)
        history->period = now - history->woke_at;
    if (sample->ran || history->progressed_at == now)
        history->woke_at = now;
    history->still_looks = history->woke_at == now ? 0 : history->still_looks + 1;
}

/*
 * One wake-up from a timed wait may be a short sleep followed by a long one, so it takes two to
 * make a rhythm. An untimed wait is ended by someone else, so one shows that someone is there.
 */
static bool is_ticking(const struct thread *thread, const struct progress *progress)
{
    const struct thread_history *history = &thread->history;
    duration asleep_for = progress->now - history->woke_at;

    if (thread->wait.deadline == DEADLINE_NONE)
        return history->woke_at > history->progressed_at && asleep_for < progress->patience;
    return history->period > 0 && asleep_for < MAX(progress->patience, 2 * history->period);
}

static enum thread_state state_of(const struct thread *thread, const struct progress *progress)
{
    const struct thread_sample *sample = &thread->sample;

    if (!thread_is_live(thread))
        return THREAD_ZOMBIE;
    if (sample->state == 'T' || sample->state == 't')
        return THREAD_STOPPED;
    if (progress->now > 0 && thread->history.progressed_at == progress->now && !progress->suspended)
        return THREAD_ACTIVE;
    if (sample->state == 'R' && !sample->spin_mark)
        return THREAD_ACTIVE;
    if (thread->wait.kind == WAIT_NONE)
        return THREAD_UNKNOWN;
    if (thread->wait.deadline == DEADLINE_RETRY)
        return THREAD_PARKED;
    if (is_ticking(thread, progress))
        return THREAD_TICKING;
    return thread->wait.deadline == DEADLINE_NONE ? THREAD_PARKED : THREAD_TIMED;
}

/* A zombie is still listed, but its exit is news that someone is about to act on. */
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

void progress_update(struct progress *progress, struct snapshot *snapshot)
{
    duration latest = 0;
    bool running = false;

    if (snapshot->lost_process || progress->suspended)
        progress->active_at = progress->now;
    VEC_EACH (process, &snapshot->processes) {
        if (has_lost_thread(process))
            progress->active_at = progress->now;
        VEC_EACH (thread, &process->threads) {
            remember(thread, progress);
            thread->state = state_of(thread, progress);
            progress->active_at = MAX(progress->active_at, thread->history.worked_at);

            /* Roles are learnt late, so the stirring of a service thread is forgiven afterwards. */
            if (thread->role != ROLE_SERVICE) {
                latest = MAX(latest, thread->history.progressed_at);
                running |= thread->state == THREAD_ACTIVE;
            }
        }
    }
    progress->quiet_for = progress->now - MAX(latest, progress->active_at);
    progress->active =
        !progress->suspended && (progress->now > 0 ? progress->quiet_for == 0 : running);
}

bool progress_has_worked(const struct progress *progress, const struct thread *thread)
{
    return thread->history.worked_at > 0 &&
           progress->now - thread->history.worked_at < progress->patience;
}

bool progress_has_settled(const struct progress *progress, const struct thread *thread)
{
    return thread->history.still_looks >= SETTLING_LOOKS &&
           progress->now - thread->history.woke_at >= SETTLING_TIME;
}

duration progress_still_for(const struct progress *progress, const struct thread *thread)
{
    bool retrying = thread->wait.deadline == DEADLINE_RETRY;
    return progress->now - (retrying ? thread->history.progressed_at : thread->history.woke_at);
}
