#include "act/respond.h"

#include <string.h>

#include "act/account.h"
#include "act/end.h"
#include "act/finish.h"
#include "act/hook.h"
#include "act/message.h"
#include "act/notify.h"
#include "act/owner.h"
#include "act/owner_files.h"
#include "act/recovery.h"
#include "act/save.h"
#include "act/step.h"
#include "act/warning_mark.h"
#include "act/witness.h"
#include "os/privilege.h"
#include "os/stderr.h"

/* How old the scheduler's word may be: before a step is taken, and while one is awaited. */
#define AGE_BEFORE_STEP (2 * SECOND)
#define AGE_IN_GRACE MINUTE

unsigned respond_needs(const struct act_settings *settings, const struct policy *policy)
{
    bool writes = settings->report || settings->record || settings->snapshots || policy->kill ||
                  settings->on_hang;

    return (writes ? PRIVILEGE_WRITE : 0U) | (policy->kill ? PRIVILEGE_KILL : 0U);
}

typedef bool finding_test(struct responder *responder, const struct finding *finding);

static const struct finding *find(struct responder *responder, const struct report *report,
                                  finding_test *test)
{
    VEC_EACH (finding, &report->judgement.findings) {
        if (test(responder, finding))
            return finding;
    }
    return NULL;
}

static bool is_unhooked(struct responder *responder, const struct finding *finding)
{
    return responder->settings.on_hang && !actions_for(&responder->done, finding)->hooked;
}

/* That a job is spared, or that a step is held back, is said once. */
static bool is_due(struct responder *responder, struct step step)
{
    if (!step.exemption)
        return step.action;

    const struct finding_actions *done = actions_for(&responder->done, step.finding);
    return step.hold ? done->held != step.hold : !done->spared;
}

pid_t respond_find_exit_to_read(struct responder *responder, const struct report *report)
{
    responder->done.is_finishable = finish_find(responder, report);
    if (finish_may_be_asked_for(responder))
        owner_consult(responder, report,
                      notify_is_for_sweep(responder) ? AGE_BEFORE_STEP : AGE_IN_GRACE);

    struct step step = step_find(responder, report);
    return step.action == ACTION_FINISHED ? finish_find_process(report, step.finding)->pid : 0;
}

bool respond_is_pending(struct responder *responder, const struct report *report)
{
    if (responder->done.action == ACTION_WARNED || responder->done.is_kept ||
        responder->record.state == RECORD_UNANSWERED || finish_may_be_asked_for(responder))
        owner_consult(responder, report, AGE_IN_GRACE);
    return is_due(responder, step_find(responder, report)) || step_awaits_finishing(responder) ||
           step_has_recovered(responder, report) || step_is_newly_kept(responder) ||
           recovery_is_due(responder, report) || find(responder, report, notify_is_unprinted) ||
           find(responder, report, is_unhooked);
}

bool respond_has_work(struct responder *responder, const struct report *report)
{
    return find(responder, report, notify_is_unannounced) ||
           (responder->lacked_process && report->judgement.findings.count) ||
           respond_is_pending(responder, report);
}

static bool ends_process(struct step step)
{
    return action_ends_job(step.action) || step.action == ACTION_FINISHED;
}

static bool has_hooks_to_run(struct responder *responder, const struct report *report,
                             struct step step)
{
    struct finding_actions *done =
        step.finding ? actions_for(&responder->done, step.finding) : NULL;

    if (done && done->hook_awaits_end && ends_process(step))
        done->hooked = done->hook_awaits_end = false;
    if (done && done->hook_awaits_step && step_is_taken(step))
        done->hooked = false;
    return find(responder, report, is_unhooked);
}

static void run_hooks(struct responder *responder, const struct report *report, struct step step)
{
    enum action action = step_name_for_hook(responder, step);

    for (const struct finding *finding; (finding = find(responder, report, is_unhooked));) {
        struct finding_actions *done = actions_for(&responder->done, finding);

        done->hooked = true;
        done->hook_awaits_end = action == ACTION_WARNED;
        done->hook_awaits_step = step.hold || responder->policy->dry_run;
        hook_run(responder, "--on-hang", responder->settings.on_hang, report, finding, action);
    }
}

static void warn(struct responder *responder, const struct report *report,
                 const struct finding *cause)
{
    enum confidence least = responder->policy->kill;
    bool is_fatal = least && cause->confidence >= least;
    enum action ending = is_fatal ? step_choose_ending(responder) : ACTION_NONE;
    bool is_repeat =
        responder->done.is_undelivered && responder->done.was_warned_of_end == is_fatal;

    responder->done.is_undelivered = responder->control;
    responder->done.action = ACTION_WARNED;
    responder->done.warned_at = duration_now();
    responder->done.outage = 0;
    responder->done.warned_of = cause->fingerprint;
    responder->done.warned_under = responder->policy->other_kinds;
    actions_for(&responder->done, cause)->spared = false;
    responder->done.was_warned_of_end = is_fatal;
    owner_tell(responder, report,
               (struct owner_news){ cause, ACTION_WARNED, ending, .is_repeat = is_repeat });
}

static void recover(struct responder *responder, struct report *report)
{
    owner_consult(responder, report, AGE_BEFORE_STEP);
    if (!warning_mark_is_withdrawn(&responder->record))
        owner_tell(responder, report, (struct owner_news){ .action = ACTION_NONE });
    if (responder->done.owner_path)
        owner_files_note_recovery(
            responder, report,
            (struct recovery){ report->snapshot.time.tv_sec, RECOVERY_MOVED_ON });
    report->action = responder->done.action = ACTION_NONE;
    responder->done.warned_at = 0;
    responder->done.is_undelivered = false;
}

static void count_end(struct responder *responder, bool counts)
{
    if (responder->ends)
        *responder->ends += counts - responder->is_counted;
    responder->is_counted = counts;
}

/* If its owner thinks again, there is a new warning and a new grace. */
static void confirm_keeping(struct responder *responder, const struct report *report)
{
    if (!strstr(responder->record.note ?: "", CONTROL_PREFIX "the job " MESSAGE_KEPT))
        owner_tell(responder, report, (struct owner_news){ .action = ACTION_SPARED });
    responder->done.was_warned_of_end = false;
}

static enum response take_step(struct responder *responder, const struct report *report,
                               struct step step)
{
    if (!is_due(responder, step))
        return RESPONSE_WATCH_ON;

    struct finding_actions *done = actions_for(&responder->done, step.finding);
    done->held = step.hold;
    if (step.exemption) {
        const char *cause = step.hold == HOLD_OUTAGE ? responder->control->outage : NULL;

        done->spared |= !step.hold;
        notify_say(responder, report, "not ended: %s%s%s", step.exemption, cause ? ": " : "",
                   cause ?: "");
        return RESPONSE_WATCH_ON;
    }
    if (step.action == ACTION_WARNED) {
        warn(responder, report, step.finding);
        return RESPONSE_WATCH_ON;
    }
    if (step.action == ACTION_FINISHED) {
        if (!finish_process(responder, report, step.finding))
            return RESPONSE_LOOK_AGAIN;
        responder->done.action = ACTION_FINISHED;
        return RESPONSE_WATCH_ON;
    }

    enum action taken = end_job(responder, report, step.finding, step.action);
    count_end(responder, taken);
    if (!taken && !responder->job)
        return RESPONSE_WATCH_ON;
    actions_for(&responder->done, step.finding)->killed = true;
    responder->done.action = taken ?: responder->done.action;
    return RESPONSE_ENDED;
}

static enum response act(struct responder *responder, struct report *report)
{
    if (step_has_recovered(responder, report))
        recover(responder, report);
    if (is_due(responder, step_find(responder, report)))
        owner_consult(responder, report, AGE_BEFORE_STEP);
    if (step_is_newly_kept(responder))
        confirm_keeping(responder, report);

    struct step step = step_find(responder, report);
    if (step.action == ACTION_FINISHED && !finish_check(responder, report, step.finding))
        step = step_find(responder, report);
    if (step.action == ACTION_WARNED && warning_mark_adopt(responder, report, step.finding)) {
        notify_leave_to_other(responder, report);
        step = step_find(responder, report);
    }

    bool is_new = find(responder, report, notify_is_unannounced);
    bool timed_out = step.action && step.finding->kind == FINDING_TIMEOUT;
    bool waits = has_hooks_to_run(responder, report, step) && ends_process(step) && !timed_out;

    count_end(responder, action_ends_job(step.action));
    if (timed_out)
        responder->supervisor->shared->status = RESPOND_ENDED_STATUS;
    if (is_new && responder->audience == AUDIENCE_USER)
        notify_user(responder, report);
    if (report->judgement.findings.count && (is_new || !save_is_current(responder))) {
        if (step_is_taken(step) && !waits && !responder->saved)
            report->action = step.action;
        save_report(responder, report);
    }
    notify_saved(responder, report);
    if (is_new && report->snapshot.event.kind == EVENT_TERMINATED)
        owner_tell_terminated(responder, report);
    run_hooks(responder, report, step);
    if (waits)
        return RESPONSE_LOOK_AGAIN;

    enum response response = take_step(responder, report, step);
    if (response == RESPONSE_ENDED)
        save_if_put_off(responder, report);
    if (report->action != responder->done.action) {
        report->action = responder->done.action;
        save_again(responder, report);
    }
    return response;
}

static void set_acting(const struct responder *responder, bool acting)
{
    if (responder->supervisor)
        responder->supervisor->shared->acting = acting;
}

void respond_tell(struct responder *responder, const struct report *report)
{
    set_acting(responder, true);
    notify_user(responder, report);
    save_report(responder, report);
    set_acting(responder, false);
}

/* Those of a warning stay for as long as it stands. */
static void note_witnesses(struct actions *done, const struct report *report, bool is_new_warning)
{
    const struct finding *cause =
        report->judgement.findings.count ? report->judgement.findings.items : NULL;

    if (!is_new_warning &&
        (done->action == ACTION_WARNED || witness_is_stuck(done, &report->snapshot)))
        return;
    VEC_EACH (finding, &report->judgement.findings) {
        if (is_new_warning && finding->fingerprint == done->warned_of)
            cause = finding;
    }
    witness_note(done, &report->snapshot, cause);
}

enum response respond(struct responder *responder, struct report *report)
{
    enum response response = RESPONSE_WATCH_ON;
    duration warned_at = responder->done.warned_at;

    report->action = responder->done.action;
    recovery_follow(responder, report);
    notify_if_unknown(responder, report);
    if (respond_has_work(responder, report)) {
        /* A reader that saw end-of-file when the job died would miss the last messages. */
        bool was_detached = stderr_reattach();

        set_acting(responder, true);
        response = act(responder, report);
        set_acting(responder, false);
        if (was_detached)
            stderr_detach();
    }

    /* A sweep does not announce a suspect job twice, but its report must not call it recovered. */
    if (responder->done.has_recovered && report->judgement.findings.count) {
        responder->done.has_recovered = false;
        save_again(responder, report);
    }
    account_for(responder, report);
    note_witnesses(&responder->done, report, responder->done.warned_at != warned_at);
    responder->done.is_finishable = finish_find(responder, report);
    if (responder->done.action == ACTION_FINISHED)
        finish_forget(responder);
    responder->wants_second_look = response == RESPONSE_LOOK_AGAIN;
    return response;
}
