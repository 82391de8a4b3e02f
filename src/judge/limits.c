#include "judge/limits.h"

#include "base/alloc.h"

/* Outside a batch job, a program may exist in order to wait for a client, a key or a signal. */
static bool is_only_idle(const struct finding *finding, enum job_purpose purpose)
{
    if (purpose == PURPOSE_TO_END || finding->confidence == CONFIDENCE_CERTAIN)
        return false;
    if (finding->kind == FINDING_STOPPED)
        return true;
    if (finding->confidence == CONFIDENCE_POSSIBLE)
        return finding->kind == FINDING_ALL_BLOCKED || finding->kind == FINDING_SHUTDOWN_HANG ||
               finding->kind == FINDING_PIPE_DEADLOCK;
    return finding->kind == FINDING_ALL_BLOCKED && purpose == PURPOSE_UNKNOWN;
}

/* False if the finding is to be dropped. A proof holds however brief the watch. */
static bool weigh(struct finding *finding, const struct job_scope *scope)
{
    if (scope->brief && finding->confidence == CONFIDENCE_POSSIBLE)
        return false;
    if (scope->brief && finding->confidence == CONFIDENCE_LIKELY) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        VEC_PUSH(&finding->evidence,
                 alloc_string("it was watched only for its last seconds, too few to be sure"));
    }

    if (scope->script_elsewhere && finding->confidence > CONFIDENCE_POSSIBLE) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        VEC_PUSH(&finding->evidence, alloc_string("this may not be a hang: the job's script is on "
                                                  "another node, and may yet end this step"));
    }
    return !is_only_idle(finding, scope->purpose);
}

void limits_weigh(struct judgement *judgement, const struct snapshot *snapshot)
{
    const struct job_history *history = &snapshot->history;
    size_t kept = 0;

    VEC_EACH (finding, &judgement->findings) {
        if (weigh(finding, &snapshot->scope))
            judgement->findings.items[kept++] = *finding;
        else
            finding_clear(finding);
    }
    if (judgement->findings.count > 0)
        judgement->verdict =
            kept ? verdict_for(judgement->findings.items->confidence) : VERDICT_WAITING;
    judgement->findings.count = kept;

    if (judgement->verdict == VERDICT_WAITING && history->recent_since > 0 &&
        history->now - judgement->quiet_for >= history->recent_since)
        judgement->verdict = VERDICT_WORKING;
}
