#include "judge/judge.h"

#include "judge/event.h"
#include "judge/hangs.h"
#include "judge/limits.h"
#include "judge/no_progress.h"

static struct judgement judge_threads(const struct snapshot *snapshot,
                                      const struct judgement *earlier, duration patience)
{
    if (snapshot->depth == DEPTH_NONE)
        return judgement_copy(earlier);

    const struct progress progress = progress_measure(snapshot, patience);
    struct judgement judgement = {
        .verdict = progress.active ? VERDICT_WORKING : VERDICT_WAITING,
        .quiet_for = progress.quiet_for,
    };

    if (snapshot->history.suspended)
        return judgement;
    if (snapshot->depth > DEPTH_COUNTERS) {
        hangs_find(&judgement, snapshot, &progress);
        limits_weigh(&judgement, snapshot);
        no_progress_weigh(&judgement, snapshot, &progress);
    } else if (earlier->findings.count > 0) {
        judgement = judgement_copy(earlier);
        judgement.quiet_for = progress.quiet_for;
    }
    return judgement;
}

struct judgement judge(const struct snapshot *snapshot, const struct judgement *earlier,
                       duration patience)
{
    struct judgement judgement =
        judge_threads(snapshot, earlier ?: &(struct judgement){ 0 }, patience);

    event_weigh(&judgement, snapshot);
    return judgement;
}
