#include "act/end.h"

#include <signal.h>

#include "act/hook.h"
#include "act/notify.h"
#include "act/owner.h"
#include "act/respond.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "job/exit_guard.h"
#include "job/kill.h"
#include "os/subprocess.h"

#define SURVIVOR_MESSAGE "cannot end process %d%s: it is stuck in the kernel, or is another user's"

/* False if any process is left. */
static bool send_signals(const struct responder *responder, const struct report *report,
                         const struct job *job, int signal)
{
    duration kill_after = responder->policy->kill_after;
    AUTO_VEC pid_vec survivors = { 0 };

    responder_allow(responder, kill_after + KILL_LIMIT);
    job_kill(job, signal, kill_after, &survivors);
    if (survivors.count)
        notify_say(responder, report, SURVIVOR_MESSAGE, survivors.items[0],
                   survivors.count > 1 ? ", among others" : "");
    return survivors.count == 0;
}

/* A script that caught the signal could exit with 0, and be recorded as a success. */
static void kill_script(const struct responder *responder, const struct report *report)
{
    struct job script = { JOB_PROCESS, responder->job->root,
                          .root_start_time = responder->job->root_start_time };

    send_signals(responder, report, &script, SIGKILL);
}

/* Whether a scheduler takes the root's exit status for the job's. `run` has a status of its own. */
static bool is_recorded(const struct responder *responder, const struct report *report)
{
    return notify_is_for_sweep(responder) && report->snapshot.job.scheduler &&
           !report->snapshot.scope.script_elsewhere;
}

static enum action end_by_signals(struct responder *responder, const struct report *report,
                                  const struct finding *cause, bool is_fallback)
{
    struct supervisor_shared *shared = responder->supervisor->shared;

    if (finding_is_hang(cause)) {
        if (job_has_ended(responder->job))
            return ACTION_NONE; /* by itself, at the last moment: its own status stands */
        shared->status = responder->settings.hang_status;
    }
    notify_ending(responder, report, cause);

    pid_t guard =
        !is_fallback && is_recorded(responder, report) ? exit_guard_start(responder->job) : 0;
    if (is_fallback)
        kill_script(responder, report);

    bool is_gone = send_signals(responder, report, responder->job, responder->policy->signal);
    if (guard)
        subprocess_abandon(guard);

    if (responder->settings.done_if && cause->in_exit && !responder->is_not_done &&
        hook_run(responder, "--done-if", responder->settings.done_if, report, cause,
                 ACTION_SIGNALLED)) {
        shared->status = EXIT_SUCCESS;
        notify_say(responder, report, "the --done-if command succeeded, so the job counts as done");
    } else {
        shared->is_retryable = is_gone && finding_is_hang(cause);
    }
    return ACTION_SIGNALLED;
}

static bool ask_scheduler(const struct responder *responder, const struct report *report,
                          const struct finding *cause, enum action action)
{
    const struct control_commands *commands = responder->record.scheduler->commands;
    bool requeues = action == ACTION_REQUEUED;

    responder_allow(responder, 2 * PROGRAM_LIMIT);

    AUTO_FREE char *failure =
        (requeues ? commands->requeue : commands->cancel)(responder->control, &responder->record);
    if (failure)
        notify_say(responder, report, "cannot %s it: %s", requeues ? "requeue" : "cancel", failure);
    else
        notify_say(responder, report, "ending it through its scheduler for its %s: %s",
                   finding_kind_name(cause), action_names.items[action]);
    return !failure;
}

/*
 * A scheduler passes on no message for a job that has ended, so this comes before each attempt.
 * False if a requeue would lose the job's output.
 */
static bool prepare(struct responder *responder, const struct report *report,
                    const struct finding *cause, enum action action)
{
    AUTO(aftermath_clear) struct aftermath aftermath = { 0 };
    enum action told = responder->done.told_ending;

    /* Whether it will run again is the only difference that matters to its owner. */
    if (!finding_is_hang(cause) || (told && (told != ACTION_REQUEUED || action == told)))
        return true;
    if (action != ACTION_REQUEUED)
        aftermath_hold_dependants(&aftermath, responder, report);
    else if (!aftermath_save_output(&aftermath, responder, report))
        return false;
    owner_tell(responder, report, (struct owner_news){ cause, action, .aftermath = aftermath });
    responder->done.told_ending = action;
    return true;
}

enum action end_job(struct responder *responder, const struct report *report,
                    const struct finding *cause, enum action wanted)
{
    if (!responder->job &&
        (wanted == ACTION_SIGNALLED || responder->record.state != RECORD_RUNNING)) {
        notify_say(responder, report, "not ended: %s",
                   responder->record.state == RECORD_RUNNING
                       ? "signals reach it only from its own nodes"
                       : "its scheduler does not confirm that it is running");
        return ACTION_NONE;
    }
    if (wanted == ACTION_CANCELLED && responder->policy->ending == ENDING_REQUEUE)
        notify_say(responder, report, "not requeued: %s",
                   responder->record.may_requeue
                       ? "it has had all the requeues that max-requeues allows"
                       : "its scheduler does not say that it may run again");

    if (responder->let_go)
        responder->let_go(responder->tracer);
    if (prepare(responder, report, cause, wanted) && wanted == ACTION_REQUEUED &&
        ask_scheduler(responder, report, cause, ACTION_REQUEUED))
        return ACTION_REQUEUED;
    if (wanted != ACTION_SIGNALLED) {
        prepare(responder, report, cause, ACTION_CANCELLED);
        if (ask_scheduler(responder, report, cause, ACTION_CANCELLED))
            return ACTION_CANCELLED;
    }
    if (!responder->job)
        return ACTION_NONE;
    return end_by_signals(responder, report, cause,
                          report->snapshot.job.scheduler &&
                              responder->policy->ending != ENDING_SIGNAL);
}

void respond_terminate(const struct job *job)
{
    AUTO_VEC pid_vec survivors = { 0 };

    if (kill(-job->root, SIGKILL) == 0)
        return;
    job_kill(job, SIGKILL, 0, &survivors);
    if (survivors.count)
        diag_say(SURVIVOR_MESSAGE, survivors.items[0], "");
}
