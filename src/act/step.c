#include "act/step.h"

#include "act/finish.h"
#include "act/witness.h"
#include "model/policy_choice.h"

#define REPEAT_AFTER MINUTE

/* A finding that is spared for now may be told of, once it has lasted the patience. */
static const struct finding *find_at_least(const struct policy *policy, const struct report *report,
                                           enum confidence least, bool takes_spared)
{
    /* A hang among leftovers says nothing of whether they are the job's. */
    bool are_leftovers = report->snapshot.event.kind == EVENT_LEFTOVER;
    const struct finding *first = NULL;

    VEC_EACH (finding, &report->judgement.findings) {
        if (finding->kind == FINDING_TIMEOUT)
            return finding;
        if (!first && least && finding->confidence >= least && policy_governs(policy, finding) &&
            (takes_spared || !finding->spared_for) &&
            (!are_leftovers || finding->kind == FINDING_LEFTOVER))
            first = finding;
    }
    return first;
}

/* One node of several may rightly be idle, and each would warn. That is for `hangdog judge`. */
static const struct finding *find_worrying(const struct responder *responder,
                                           const struct report *report)
{
    const struct snapshot *snapshot = &report->snapshot;
    const struct finding *finding = find_at_least(
        responder->policy, report, responder->policy->warn, snapshot->scope.proof_waits);
    bool is_part = responder->job &&
                   (snapshot->scope.script_elsewhere || job_identity_has_parts(&snapshot->job));

    if (!finding || !finding_is_hang(finding))
        return NULL;
    return is_part && finding->confidence == CONFIDENCE_POSSIBLE ? NULL : finding;
}

enum action step_choose_ending(const struct responder *responder)
{
    const struct policy *policy = responder->policy;
    const struct job_record *record = &responder->record;

    if (policy->ending == ENDING_SIGNAL || record->state != RECORD_RUNNING)
        return ACTION_SIGNALLED;
    if (policy->ending == ENDING_REQUEUE && record->may_requeue &&
        record->requeues < policy->max_requeues)
        return ACTION_REQUEUED;
    return ACTION_CANCELLED;
}

void step_note_exemptions(struct responder *responder, const struct snapshot *snapshot,
                          const struct job_overrides *overrides)
{
    responder->opt_out = job_overrides_exemption(overrides);
    responder->exemption =
        snapshot_has_refused_thread(snapshot) ? "some of its threads cannot be read" : NULL;
}

static const char *find_exemption(const struct responder *responder)
{
    if (!responder->policy->heeds_overrides)
        return responder->exemption;
    if (responder->opt_out || responder->exemption)
        return responder->opt_out ?: responder->exemption;
    if (responder->done.is_kept)
        return "its owner has asked to keep it";
    return responder->keep_is_unread ? "whether its owner keeps it cannot be read" : NULL;
}

enum action step_name_for_hook(const struct responder *responder, struct step step)
{
    if (step.action)
        return step.action;
    if (find_exemption(responder) || responder->policy->spares)
        return ACTION_SPARED;
    return responder->policy->dry_run ? ACTION_DRY_RUN : responder->done.action;
}

/* Up to the look. The clock starts again at a reboot, which can only make this too short. */
static duration time_since_warning(const struct responder *responder)
{
    return duration_now() - responder->age - responder->done.warned_at;
}

/* While its scheduler is down, an owner can neither be told nor keep the job. */
static bool awaits_scheduler(const struct responder *responder, const struct finding *finding)
{
    const struct policy *policy = responder->policy;

    return responder->record.state == RECORD_UNANSWERED && finding_is_hang(finding) &&
           (policy->heeds_overrides || policy->ending != ENDING_SIGNAL);
}

static struct step hold_back(const struct responder *responder, struct step step, bool is_fatal)
{
    static const char *const reasons[] = {
        [HOLD_OUTAGE] = "it waits until its scheduler answers",
        [HOLD_MAX_ENDS] = "this run has ended all that max-ends allows, so it waits for the next",
        [HOLD_DRY_WARNING] = "its owner would be warned, but for --dry-run",
        [HOLD_DRY_GRACE] = "it would be, after a warning and the grace, but for --dry-run",
        [HOLD_DRY_FINISH] = "it would be finished if that is safe, but for --dry-run",
        [HOLD_DRY_END] = "it would be, but for --dry-run",
    };
    const struct policy *policy = responder->policy;
    bool ends = action_ends_job(step.action);

    if (awaits_scheduler(responder, step.finding))
        step.hold = HOLD_OUTAGE;
    else if (policy->dry_run && step.action == ACTION_FINISHED)
        step.hold = HOLD_DRY_FINISH;
    else if (policy->dry_run)
        step.hold = ends ? HOLD_DRY_END : is_fatal ? HOLD_DRY_GRACE : HOLD_DRY_WARNING;
    else if (ends && policy->max_ends && responder->ends && !responder->is_counted &&
             *responder->ends >= policy->max_ends)
        step.hold = HOLD_MAX_ENDS;
    if (step.hold)
        step.action = policy->dry_run ? ACTION_DRY_RUN : ACTION_SPARED;
    step.exemption = reasons[step.hold];
    return step;
}

/* A sweep tries at each run. `run` looks far more often. */
static bool is_worth_repeating(const struct responder *responder)
{
    return responder->done.is_undelivered &&
           (responder->outbox || time_since_warning(responder) >= REPEAT_AFTER);
}

/* A warning covers neither another hang that has begun since, nor another kind's grace. */
static bool has_foretold(const struct responder *responder, const struct report *report,
                         const struct finding *fatal)
{
    return responder->done.was_warned_of_end &&
           responder->done.warned_under == responder->policy->other_kinds &&
           (fatal->fingerprint == responder->done.warned_of ||
            report->judgement.quiet_for >= time_since_warning(responder));
}

static struct step find_warning_or_end(struct responder *responder, const struct report *report)
{
    const struct policy *policy = responder->policy;
    const struct finding *fatal = find_at_least(policy, report, policy->kill, false);
    struct step step = { .finding = fatal ?: find_worrying(responder, report) };
    const char *exemption = fatal || policy->kill ? find_exemption(responder) : NULL;

    if (!step.finding || actions_for(&responder->done, step.finding)->killed)
        return (struct step){ 0 };
    if (exemption)
        return fatal ? (struct step){ ACTION_SPARED, fatal, .exemption = exemption }
                     : (struct step){ 0 };

    bool has_grace = policy->grace > 0 && finding_is_hang(step.finding);
    bool is_warned =
        responder->done.warned_at && (!fatal || has_foretold(responder, report, fatal));
    duration grace = policy->grace + responder->done.outage;
    bool is_over =
        is_warned && !responder->done.is_undelivered && time_since_warning(responder) >= grace;
    if (fatal && (!has_grace || is_over))
        step.action = step_choose_ending(responder);
    else if (!is_warned || is_worth_repeating(responder) ||
             (fatal && awaits_scheduler(responder, fatal)))
        step.action = ACTION_WARNED;
    return step.action ? hold_back(responder, step, fatal) : step;
}

/* Finishing needs no warning: it has been asked for, and the job goes on. */
struct step step_find(struct responder *responder, const struct report *report)
{
    const struct finding *stuck = finish_find(responder, report);

    if (stuck && finish_is_asked_for(responder, find_exemption(responder)))
        return hold_back(responder, (struct step){ ACTION_FINISHED, .finding = stuck }, false);
    return find_warning_or_end(responder, report);
}

bool step_awaits_finishing(const struct responder *responder)
{
    return responder->done.is_finishable && !responder->policy->dry_run &&
           finish_is_asked_for(responder, find_exemption(responder));
}

bool step_is_taken(struct step step)
{
    return step.action && !step.exemption;
}

bool step_has_recovered(const struct responder *responder, const struct report *report)
{
    const struct judgement *judgement = &report->judgement;
    duration since = time_since_warning(responder);

    /* What the look just after a hook sees may be the hook's own doing. */
    if (!responder->done.warned_at || responder->done.action != ACTION_WARNED ||
        responder->wants_second_look || responder->policy->dry_run ||
        responder->policy->only_looks || judgement->verdict == VERDICT_UNKNOWN ||
        report->snapshot.history.suspended)
        return false;

    /* A deadlock can hold while other threads work. Any other hang ends with any progress. */
    VEC_EACH (finding, &judgement->findings) {
        if (finding->fingerprint == responder->done.warned_of &&
            (finding->confidence == CONFIDENCE_CERTAIN ||
             judgement->quiet_for < responder->policy->patience))
            return false;
    }
    return judgement->quiet_for < since && !witness_is_stuck(&responder->done, &report->snapshot);
}

bool step_is_newly_kept(const struct responder *responder)
{
    const struct actions *done = &responder->done;
    const struct policy *policy = responder->policy;

    return done->action == ACTION_WARNED && done->was_warned_of_end && done->is_kept &&
           policy->heeds_overrides && !policy->dry_run && !policy->only_looks;
}
