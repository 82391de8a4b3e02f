#include "act/respond.h"

#include <signal.h>

#include "act/hook.h"
#include "act/notify.h"
#include "act/save.h"
#include "base/diag.h"
#include "job/kill.h"
#include "os/privilege.h"
#include "os/stderr.h"

#define ABSENCES_TO_WITHDRAW 3
#define SURVIVOR_MESSAGE "cannot end process %d%s: it is stuck in the kernel, or is another user's"

unsigned respond_needs(const struct act_settings *settings, const struct policy *policy)
{
    bool writes = settings->report || settings->record || settings->snapshots || policy->kill ||
                  settings->on_hang;

    return (writes ? PRIVILEGE_WRITE : 0U) | (policy->kill ? PRIVILEGE_KILL : 0U);
}

/* A sweep's output is mailed, so a job that is suspect on and off must not be printed each time. */
static bool has_passed(const struct responder *responder, const struct finding_actions *done,
                       enum verdict verdict)
{
    /* What the look just after a hook sees may be the hook's own doing. */
    if (notify_is_for_sweep(responder))
        return verdict == VERDICT_WORKING && done->announced > CONFIDENCE_POSSIBLE &&
               !responder->wants_second_look;
    return (verdict == VERDICT_WORKING || verdict == VERDICT_WAITING) && done->announced &&
           done->absences >= ABSENCES_TO_WITHDRAW;
}

static void withdraw_passed(struct responder *responder, const struct report *report)
{
    VEC_EACH (done, &responder->done.findings)
        done->absences++;
    VEC_EACH (finding, &report->judgement.findings)
        actions_for(&responder->done, finding)->absences = 0;
    VEC_EACH (done, &responder->done.findings) {
        if (!has_passed(responder, done, report->judgement.verdict))
            continue;
        notify_withdrawn(responder, report, done);
        done->announced = CONFIDENCE_NONE;

        /*
         * Within one watch a finding that comes back is not hooked again. A hook that attaches a
         * debugger wakes the job, and would otherwise put off the kill for ever.
         */
        if (notify_is_for_sweep(responder))
            *done = (struct finding_actions){ .fingerprint = done->fingerprint };
    }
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

static const char *find_exemption(const struct responder *responder)
{
    return responder->exemption
               ?: (responder->policy->dry_run ? "it would be, but for --dry-run" : NULL);
}

static const struct finding *find_fatal(const struct report *report, enum confidence least)
{
    /* A hang among leftovers says nothing of whether they are the job's. */
    bool are_leftovers = report->snapshot.event.kind == EVENT_LEFTOVER;
    const struct finding *first = NULL;

    VEC_EACH (finding, &report->judgement.findings) {
        if (finding->kind == FINDING_TIMEOUT)
            return finding;
        if (!first && least && finding->confidence >= least &&
            (!are_leftovers || finding->kind == FINDING_LEFTOVER))
            first = finding;
    }
    return first;
}

/* The finding for which the job is to be ended or spared, unless that has been done. */
static const struct finding *find_cause(struct responder *responder, const struct report *report)
{
    const struct finding *cause = find_fatal(report, responder->policy->kill);
    const struct finding_actions *done = cause ? actions_for(&responder->done, cause) : NULL;

    return !done || done->killed || (done->spared && find_exemption(responder)) ? NULL : cause;
}

bool respond_is_pending(struct responder *responder, const struct report *report)
{
    return find_cause(responder, report) || find(responder, report, notify_is_unprinted) ||
           find(responder, report, is_unhooked);
}

/* True if any ran. */
static bool run_hooks(struct responder *responder, const struct report *report)
{
    bool ran = false;

    for (const struct finding *finding; (finding = find(responder, report, is_unhooked));) {
        actions_for(&responder->done, finding)->hooked = ran = true;
        hook_run(responder, "--on-hang", responder->settings.on_hang, report, finding);
    }
    return ran;
}

static void end_job(struct responder *responder, const struct report *report,
                    const struct finding *cause)
{
    const struct policy *policy = responder->policy;
    struct supervisor_shared *shared = responder->supervisor->shared;
    pid_vec survivors = { 0 };

    actions_for(&responder->done, cause)->killed = true;
    notify_ending(responder, report, cause);
    if (finding_is_hang(cause)) {
        if (job_has_ended(responder->job))
            return; /* by itself, at the last moment: its own status stands */
        shared->status = responder->settings.hang_status;
    }

    supervisor_allow(responder->supervisor,
                     policy->kill_after + KILL_LIMIT + SUPERVISOR_STEP_LIMIT);
    job_kill(responder->job, policy->signal, policy->kill_after, &survivors);
    if (survivors.count)
        notify_say(responder, report, SURVIVOR_MESSAGE, survivors.items[0],
                   survivors.count > 1 ? ", among others" : "");
    VEC_FREE(&survivors);

    if (responder->settings.done_if && cause->in_exit &&
        hook_run(responder, "--done-if", responder->settings.done_if, report, cause)) {
        shared->status = EXIT_SUCCESS;
        notify_say(responder, report, "the --done-if command succeeded, so the job counts as done");
    }
}

static enum response act(struct responder *responder, const struct report *report, bool is_new)
{
    const struct finding *cause = find_cause(responder, report);
    bool timed_out = cause && cause->kind == FINDING_TIMEOUT;

    if (timed_out)
        responder->supervisor->shared->status = RESPOND_ENDED_STATUS;
    if (is_new && responder->audience == AUDIENCE_USER)
        notify_user(report);
    if (is_new || !save_is_current(responder))
        save_report(responder, report);
    notify_saved(responder, report);

    bool hooked = run_hooks(responder, report);
    if (!cause)
        return RESPONSE_WATCH_ON;
    if (hooked && !timed_out)
        return RESPONSE_LOOK_AGAIN;
    if (find_exemption(responder)) {
        actions_for(&responder->done, cause)->spared = true;
        notify_say(responder, report, "not ended: %s", find_exemption(responder));
        return RESPONSE_WATCH_ON;
    }
    end_job(responder, report, cause);
    return RESPONSE_ENDED;
}

enum response respond(struct responder *responder, const struct report *report)
{
    withdraw_passed(responder, report);
    notify_if_unknown(responder, report);
    responder->wants_second_look = false;

    bool is_new = find(responder, report, notify_is_unannounced);
    if (!is_new && !respond_is_pending(responder, report))
        return RESPONSE_WATCH_ON;

    /* A reader that saw end-of-file when the job died would miss the last messages. */
    bool was_detached = stderr_reattach();
    responder->supervisor->shared->acting = true;
    enum response response = act(responder, report, is_new);
    responder->supervisor->shared->acting = false;
    responder->wants_second_look = response == RESPONSE_LOOK_AGAIN;
    if (was_detached)
        stderr_detach();
    return response;
}

void respond_terminate(const struct job *job)
{
    pid_vec survivors = { 0 };

    if (kill(-job->root, SIGKILL) == 0)
        return;
    job_kill(job, SIGKILL, 0, &survivors);
    if (survivors.count)
        diag_say(SURVIVOR_MESSAGE, survivors.items[0], "");
    VEC_FREE(&survivors);
}
