#include "judge/next_look.h"

#include <sys/param.h>

#include "judge/progress.h"
#include "model/noted.h"

#define FRAMES_PER_PATIENCE 2

struct moment {
    duration now, examined_at, patience;
};

/* Whether the patience, counted from `start`, has run out since the last examination. */
static bool has_just_run_out(const struct moment *moment, duration start)
{
    duration end = start + moment->patience;

    return moment->examined_at < end && end <= moment->now;
}

bool next_look_needs_spins(const struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        if (thread_spins(thread) || (process->may_spin && thread->sample.ran))
            return true;
    }
    return false;
}

/* Only a worker can learn a process's runtime, and that is worth it for one that stays. */
static bool could_be_spinning(const struct moment *moment, const struct process *process,
                              const struct thread *thread)
{
    if (thread->sample.is_new || thread->history.worked_at != moment->now ||
        moment->now - moment->examined_at < moment->patience)
        return false;
    return !process->never_spins || thread->sample.may_yield;
}

static bool has_moved(const struct moment *moment, const struct report *report,
                      const struct finding *finding)
{
    VEC_EACH (tid, &finding->threads) {
        const struct thread *thread = snapshot_thread(&report->snapshot, *tid, NULL);

        if (!thread || thread->history.progressed_at > moment->examined_at ||
            (finding->kind == FINDING_STOPPED && thread->history.woke_at > moment->examined_at))
            return true;
    }
    return finding->confidence != CONFIDENCE_CERTAIN &&
           moment->now - report->judgement.quiet_for > moment->examined_at;
}

static bool has_due_thread(const struct moment *moment, const struct report *report)
{
    /* In a long quiet spell, a thread that wakes may have begun to tick. */
    bool is_stale = report->judgement.findings.count == 0 &&
                    report->judgement.quiet_for >= moment->patience &&
                    moment->now - moment->examined_at >= moment->patience;
    THREAD_EACH (process, thread, &report->snapshot) {
        if (could_be_spinning(moment, process, thread))
            return true;
        if (thread_role(thread) != ROLE_SERVICE &&
            (has_just_run_out(moment, thread->history.woke_at) ||
             (is_stale && thread->history.woke_at > moment->examined_at)))
            return true;
    }
    return false;
}

static bool may_be_behind_ticks(const struct moment *moment, const struct snapshot *snapshot)
{
    const struct progress progress = progress_measure(snapshot, moment->patience);

    return moment->now - moment->examined_at >= moment->patience &&
           progress_only_ticks(&progress, moment->patience);
}

bool next_look_needs_waits(const struct examined *examined, const struct report *report,
                           duration patience)
{
    struct moment moment = { report->snapshot.history.now, examined->at, patience };

    if (examined->at && (examined->verdict == VERDICT_UNKNOWN || patience != examined->patience))
        return true;
    if (next_look_needs_spins(&report->snapshot))
        return true;
    VEC_EACH (finding, &report->judgement.findings) {
        if (has_moved(&moment, report, finding))
            return true;
    }
    if (report->judgement.findings.count && examined->verdict == VERDICT_HUNG)
        return false;
    return has_due_thread(&moment, report) || may_be_behind_ticks(&moment, &report->snapshot) ||
           has_just_run_out(&moment, moment.now - report->judgement.quiet_for);
}

bool next_look_needs_frames(const struct snapshot *snapshot, duration framed_at, duration patience)
{
    const struct progress progress = progress_measure(snapshot, patience);
    duration period = patience / FRAMES_PER_PATIENCE;

    return progress.now - framed_at >= period && progress_only_ticks(&progress, period);
}

bool next_look_may_find_stall(const struct snapshot *snapshot, duration patience, duration slack)
{
    const struct progress progress = progress_measure(snapshot, patience);

    return progress.stalled_for > 0 && progress.stalled_for < patience &&
           snapshot->history.light_since <= slack &&
           progress.now - progress.stalled_for <= slack + patience / 4;
}

struct follow_plan next_look_follows(const struct snapshot *snapshot, duration patience)
{
    const struct progress progress = progress_measure(snapshot, patience);
    struct follow_plan plan = {
        .is_stuck = MAX(progress.quiet_for, progress.stalled_for) >= patience / 2,
    };

    THREAD_EACH (process, thread, snapshot) {
        if (plan.is_stuck && thread_role(thread) != ROLE_SERVICE && !thread->errand &&
            !thread_is_helper(thread) && thread_is_live(thread) &&
            progress_is_recent(&progress, thread->history.woke_at) &&
            thread->history.woke_at > progress.now - MAX(progress.quiet_for, progress.stalled_for))
            VEC_PUSH(&plan.threads, thread->tid);
    }
    return plan;
}
