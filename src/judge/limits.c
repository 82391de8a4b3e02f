#include "judge/limits.h"

#include "base/alloc.h"
#include "judge/standing.h"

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

/* Why the nodes are not known to have stood still together, or NULL. The caller owns it. */
static char *doubt_nodes(const struct snapshot *snapshot, duration quiet_for)
{
    const struct job_scope *scope = &snapshot->scope;
    duration patience = standing_patience(snapshot, snapshot->history.patience);

    if (scope->unheard)
        return alloc_string(scope->unheard);
    if (scope->has_guests)
        return alloc_string("someone has logged in to the job, and may be working there");

    /* Only a sweep judges a scheduler's job as a whole. Other commands judge what they are given.
     */
    if (!scope->has_all_nodes && scope->proof_waits && job_identity_has_parts(&snapshot->job))
        return alloc_string("the job has other nodes or components, which may be working; "
                            "'hangdog judge' takes them all");
    if (!scope->has_all_nodes)
        return NULL;
    if (quiet_for < patience)
        return alloc_string("another part of the job has moved lately");
    if (quiet_for - scope->spread < patience / 2)
        return alloc_format("by their clocks, its nodes were seen %s apart, and so perhaps never "
                            "quiet at once",
                            duration_format(scope->spread).text);
    return NULL;
}

/* With no script, whoever has a terminal on the job is in its place. */
static bool has_unseen_script(const struct snapshot *snapshot)
{
    const struct job_scope *scope = &snapshot->scope;

    return scope->script_elsewhere &&
           !(snapshot->job.is_scriptless && scope->purpose == PURPOSE_TO_END);
}

/* False if the finding is to be dropped. A proof holds however brief the watch. */
static bool weigh(struct finding *finding, const struct snapshot *snapshot, duration quiet_for)
{
    const struct job_scope *scope = &snapshot->scope;
    AUTO_FREE char *doubt = doubt_nodes(snapshot, quiet_for);

    if (scope->brief && finding->confidence == CONFIDENCE_POSSIBLE)
        return false;
    if (scope->brief && finding->confidence == CONFIDENCE_LIKELY) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        VEC_PUSH(
            &finding->evidence,
            alloc_string(DOUBT "it was watched only for its last seconds, too few to be sure"));
    }

    if (doubt && (scope->unheard || finding->confidence > CONFIDENCE_POSSIBLE)) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        VEC_PUSH(&finding->evidence, alloc_format(DOUBT "%s", doubt));
    }
    if (has_unseen_script(snapshot) && finding->confidence > CONFIDENCE_POSSIBLE) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        VEC_PUSH(&finding->evidence, alloc_string(DOUBT "the job's script is on "
                                                        "another node, and may yet end this step"));
    }
    if (doubt || has_unseen_script(snapshot))
        finding->likely_in = 0;
    if (finding->likely_in) {
        char **last = &finding->evidence.items[finding->evidence.count - 1];

        alloc_replace(last, alloc_format("%s; if nothing changes, it will be likely in %s", *last,
                                         duration_format(finding->likely_in).text));
    }
    return !is_only_idle(finding, scope->purpose);
}

void limits_weigh(struct judgement *judgement, const struct snapshot *snapshot)
{
    const struct job_history *history = &snapshot->history;
    size_t kept = 0;

    VEC_EACH (finding, &judgement->findings) {
        if (weigh(finding, snapshot, judgement->quiet_for))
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
