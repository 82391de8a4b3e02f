#include "judge/judge.h"

#include <sys/param.h>

#include "judge/event.h"
#include "judge/hangs.h"
#include "judge/input.h"
#include "judge/limits.h"
#include "judge/no_progress.h"
#include "judge/standing.h"

/* Such a finding is told of early, but ends no job before the patience. */
static void find_collective_stall(struct judgement *judgement, const struct snapshot *snapshot,
                                  struct progress progress)
{
    duration patience = progress.patience;
    struct judgement early = { 0 };

    progress.patience = standing_patience(snapshot, patience);
    if (progress.patience == patience ||
        MAX(progress.quiet_for, progress.stalled_for) < progress.patience)
        return;
    hangs_find(&early, snapshot, &progress);
    if (early.findings.count == 0 || early.findings.items->kind != FINDING_COLLECTIVE_STALL ||
        early.quiet_for >= patience) {
        judgement_clear(&early);
        return;
    }
    VEC_EACH (finding, &early.findings)
        finding->spared_for = MAX(finding->spared_for, patience - early.quiet_for);
    *judgement = early;
}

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
        if (judgement.findings.count == 0)
            find_collective_stall(&judgement, snapshot, progress);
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
    input_name(&judgement, snapshot);
    return judgement;
}
