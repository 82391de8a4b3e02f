#include "act/recovery.h"

#include "act/notify.h"
#include "act/save.h"
#include "act/witness.h"
#include "base/hash.h"
#include "judge/progress.h"

#define ABSENCES_TO_WITHDRAW 3
#define PATIENCES_TO_RETURN 2 /* in which a hang behind ticks is found again */

static bool ticks(const struct snapshot *snapshot, const struct finding *finding)
{
    const struct progress progress = { .now = snapshot->history.now,
                                       .patience = snapshot->history.patience };

    VEC_EACH (tid, &finding->threads) {
        const struct thread *thread = snapshot_thread(snapshot, *tid, NULL);

        if (thread && finding->confidence != CONFIDENCE_CERTAIN &&
            (thread->state == THREAD_TICKING || progress_has_stirred(&progress, thread)))
            return true;
    }
    return false;
}

static uint64_t mark_subject(const struct finding *finding)
{
    const struct place *place = finding->blame.count ? finding->blame.items : &(struct place){ 0 };
    uint64_t mark = hash_number(hash_number(HASH_START, finding->kind), place->line);

    return hash_string(hash_string(mark, place->file), place->function);
}

static bool has_fingerprint(const struct judgement *judgement, uint64_t fingerprint)
{
    VEC_EACH (finding, &judgement->findings) {
        if (finding->fingerprint == fingerprint)
            return true;
    }
    return false;
}

/* The finding takes the place of an earlier one, with all that was done for it, if it may. */
static void take_over(struct actions *done, const struct judgement *judgement,
                      const struct finding *finding, bool has_stood_still)
{
    struct finding_actions *own = actions_for(done, finding);

    VEC_EACH (earlier, &done->findings) {
        /* Where a ticking job is caught is chance, and so may its fingerprint be. */
        bool is_same = has_stood_still ? earlier->kind == finding->kind
                                       : earlier->subject == mark_subject(finding);

        if (own->announced || !earlier->announced || !is_same ||
            has_fingerprint(judgement, earlier->fingerprint))
            continue;
        if (done->warned_of == earlier->fingerprint)
            done->warned_of = finding->fingerprint;
        own->fingerprint = earlier->fingerprint;
        earlier->fingerprint = finding->fingerprint;
        return;
    }
}

void recovery_match_findings(struct actions *done, const struct judgement *judgement)
{
    VEC_EACH (finding, &judgement->findings)
        take_over(done, judgement, finding, true);
}

static void note_findings(struct actions *done, const struct report *report)
{
    done->ticked_at = 0;
    VEC_EACH (finding, &report->judgement.findings) {
        bool is_ticking = finding_is_hang(finding) && ticks(&report->snapshot, finding);

        take_over(done, &report->judgement, finding, false);
        actions_for(done, finding)->subject = is_ticking ? mark_subject(finding) : 0;
        if (is_ticking)
            done->ticked_at = report->snapshot.history.now;
    }
}

/*
 * A thread that ticks is now and then taken to have moved, and the patience then starts again. So
 * unless the job does real work, its finding is given the time to come back.
 */
static bool may_return(const struct actions *done, const struct job_history *history)
{
    return done->ticked_at && history->light_since <= done->ticked_at &&
           (history->now - done->ticked_at) / PATIENCES_TO_RETURN < history->patience;
}

/* A sweep has few looks, and what the one just after a hook sees may be the hook's own doing. */
static bool is_over(const struct responder *responder, const struct report *report)
{
    enum verdict verdict = report->judgement.verdict;
    const struct actions *done = &responder->done;

    if (report->judgement.findings.count || report->snapshot.history.suspended ||
        (verdict != VERDICT_WORKING && verdict != VERDICT_WAITING) ||
        witness_is_stuck(done, &report->snapshot) || may_return(done, &report->snapshot.history))
        return false;
    if (!notify_is_for_sweep(responder))
        return responder->absences >= ABSENCES_TO_WITHDRAW;
    return !responder->wants_second_look && (verdict == VERDICT_WORKING || done->witnesses.count);
}

/* A sweep's output is mailed, so a job that is suspect on and off must not be printed each time. */
static bool is_to_withdraw(const struct responder *responder, const struct report *report,
                           const struct finding_actions *done)
{
    if (!notify_is_for_sweep(responder))
        return done->announced;
    return report->judgement.verdict == VERDICT_WORKING && done->announced > CONFIDENCE_POSSIBLE;
}

bool recovery_is_awaited(const struct responder *responder)
{
    const struct actions *done = &responder->done;

    if (done->has_recovered || action_ends_job(done->action))
        return false;
    VEC_EACH (finding, &done->findings) {
        if (finding->announced)
            return true;
    }
    return false;
}

bool recovery_is_due(const struct responder *responder, const struct report *report)
{
    bool is_awaited = recovery_is_awaited(responder);

    VEC_EACH (done, &responder->done.findings)
        is_awaited |= is_to_withdraw(responder, report, done);
    return is_awaited && is_over(responder, report);
}

static void note(struct responder *responder, const struct report *report, struct recovery recovery)
{
    if (!recovery_is_awaited(responder))
        return;
    save_recovery(responder, report, recovery);
    responder->done.has_recovered = true;
}

void recovery_note(struct responder *responder, const struct report *report)
{
    note(responder, report, (struct recovery){ report->snapshot.time.tv_sec, RECOVERY_MOVED_ON });
}

static void withdraw(struct responder *responder, const struct report *report, const char *cause)
{
    VEC_EACH (done, &responder->done.findings) {
        if (!is_to_withdraw(responder, report, done))
            continue;
        notify_withdrawn(responder, report, done, cause);
        done->announced = CONFIDENCE_NONE;

        /*
         * Within one watch a finding that comes back is not hooked again. A hook that attaches a
         * debugger wakes the job, and would otherwise put off the kill for ever.
         */
        if (notify_is_for_sweep(responder))
            *done = (struct finding_actions){ .fingerprint = done->fingerprint };
    }
}

void recovery_follow(struct responder *responder, const struct report *report)
{
    const struct job_history *history = &report->snapshot.history;
    struct actions *done = &responder->done;

    responder->absences = report->judgement.findings.count ? 0 : responder->absences + 1;
    if (report->judgement.findings.count)
        note_findings(done, report);
    else if (history->suspended && done->ticked_at)
        done->ticked_at = history->light_since;
    if (!is_over(responder, report))
        return;
    recovery_note(responder, report);
    withdraw(responder, report,
             report->judgement.verdict == VERDICT_WORKING ? "is working again"
                                                          : "is waiting again");
}

void recovery_finish(struct responder *responder, const struct report *report)
{
    note(responder, report,
         (struct recovery){ duration_since_epoch() / SECOND, RECOVERY_FINISHED });
    withdraw(responder, report, "has finished");
}
