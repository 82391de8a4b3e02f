#include "act/respond.h"

#include <errno.h>
#include <string.h>

#include "act/hook.h"
#include "act/save.h"
#include "base/alloc.h"
#include "base/text.h"
#include "job/kill.h"
#include "os/privilege.h"
#include "os/stderr.h"
#include "render/render.h"
#include "watch/look.h"

#define ABSENCES_TO_WITHDRAW 3

/* The next step takes no longer than this, but for its messages. */
static void allow(const struct actor *actor, duration limit)
{
    if (actor->supervisor)
        supervisor_allow(actor->supervisor, limit + WATCH_LOOK_LIMIT);
}

void act_record(struct actor *actor, const struct report *report)
{
    const char *path = actor->settings->record;

    /* Each try at a dead file server would leave one more process stuck. */
    actor->saved = false;
    if (!path || actor->record_error == ETIMEDOUT)
        return;

    allow(actor, SAVE_LIMIT);
    int error = save_append(report, path) ? 0 : errno;
    if (error && error != actor->record_error)
        stderr_say("cannot record to %s: %s; the job is still watched", path, strerror(error));
    actor->record_error = error;
}

static struct act_memo *recall(struct actor *actor, const struct finding *finding)
{
    VEC_EACH (memo, &actor->memos) {
        if (memo->fingerprint == finding->fingerprint)
            return memo;
    }
    return VEC_PUSH(&actor->memos, (struct act_memo){ .fingerprint = finding->fingerprint,
                                                      .kind = finding->kind });
}

void act_save(struct actor *actor, const struct report *report)
{
    if (actor->saved || !actor->settings->report)
        return;
    actor->saved = true;

    struct act_memo *memo =
        report->judgement.findings.count ? recall(actor, report->judgement.findings.items) : NULL;
    const char *path = memo && memo->path ? memo->path : actor->settings->report;

    allow(actor, SAVE_LIMIT);
    AUTO_FREE char *written = save_report(report, path);
    if (!written)
        stderr_say("cannot write the report to %s: %s", path, strerror(errno));
    else if (memo || strcmp(written, path) != 0)
        stderr_say("the report is in %s", written);
    if (memo)
        alloc_replace(&memo->path, TAKE(written));
}

static void withdraw_passed(struct actor *actor, const struct report *report)
{
    bool healthy = report->judgement.verdict == VERDICT_WORKING ||
                   report->judgement.verdict == VERDICT_WAITING;

    VEC_EACH (memo, &actor->memos)
        memo->absences++;
    VEC_EACH (finding, &report->judgement.findings)
        recall(actor, finding)->absences = 0;
    VEC_EACH (memo, &actor->memos) {
        if (healthy && memo->confidence && memo->absences >= ABSENCES_TO_WITHDRAW) {
            memo->confidence = CONFIDENCE_NONE;
            stderr_say("the %s finding is withdrawn: the job is %s again",
                       finding_kind_names.items[memo->kind],
                       verdict_names.items[report->judgement.verdict]);
        }
    }
}

/* Notes the findings as announced. True if one of them is new, or surer than it was. */
static bool note_news(struct actor *actor, const struct report *report)
{
    bool news = false;

    VEC_EACH (finding, &report->judgement.findings) {
        struct act_memo *memo = recall(actor, finding);

        if (finding->confidence > memo->confidence) {
            memo->confidence = finding->confidence;
            news = true;
        }
    }
    return news;
}

void act_say_findings(const struct report *report)
{
    struct text text;

    render_findings(text_begin(&text), report);
    AUTO_FREE char *words = text_end(&text);
    stderr_write(words, strlen(words));
}

static bool run_hook(struct actor *actor, const char *option, const char *command,
                     const struct report *report, const struct finding *finding)
{
    const char *path = recall(actor, report->judgement.findings.items)->path;

    allow(actor, HOOK_LIMIT);
    return hook_run(option, command, &(struct hook_facts){ actor->job, report, finding, path });
}

/*
 * A finding that comes back is not hooked again. A hook that attaches a debugger stirs the job,
 * and would otherwise put off the kill for ever. True if any hook ran.
 */
static bool run_on_hang(struct actor *actor, const struct report *report)
{
    bool ran = false;

    VEC_EACH (finding, &report->judgement.findings) {
        struct act_memo *memo = recall(actor, finding);

        if (actor->settings->on_hang && !memo->hooked) {
            memo->hooked = ran = true;
            run_hook(actor, "--on-hang", actor->settings->on_hang, report, finding);
        }
    }
    return ran;
}

/* The finding for which the job is to be ended, or NULL. */
static const struct finding *find_cause(const struct actor *actor, const struct report *report)
{
    enum confidence least = actor->settings->kill;
    const struct finding *cause = NULL;

    VEC_EACH (finding, &report->judgement.findings) {
        if (finding->kind == FINDING_TIMEOUT)
            return finding;
        if (!cause && least && finding->confidence >= least)
            cause = finding;
    }
    return cause;
}

static void kill_job(struct actor *actor, const struct report *report, const struct finding *cause)
{
    const struct act_settings *settings = actor->settings;
    struct supervisor_shared *shared = actor->supervisor->shared;
    pid_vec survivors = { 0 };

    stderr_say("ending the job with signal %d (%s)", settings->signal, strsignal(settings->signal));
    if (cause->kind != FINDING_TIMEOUT) {
        if (job_has_ended(actor->job))
            return; /* by itself, at the last moment: its own status stands */
        shared->status = settings->hang_status;
    }

    allow(actor, settings->kill_after + KILL_LIMIT);
    job_kill(actor->job, settings->signal, settings->kill_after, &survivors);
    if (survivors.count)
        stderr_say("cannot end process %d%s: it is stuck in the kernel, or is another user's",
                   survivors.items[0], survivors.count > 1 ? ", among others" : "");
    VEC_FREE(&survivors);

    if (settings->done_if && cause->in_exit &&
        run_hook(actor, "--done-if", settings->done_if, report, cause)) {
        shared->status = EXIT_SUCCESS;
        stderr_say("the --done-if command succeeded, so the job counts as done");
    }
}

static enum act_result respond(struct actor *actor, const struct report *report,
                               const struct finding *cause)
{
    bool timed_out = cause && cause->kind == FINDING_TIMEOUT;

    if (timed_out)
        actor->supervisor->shared->status = ACT_ENDED_STATUS;
    act_save(actor, report);

    bool hooked = run_on_hang(actor, report);
    if (!cause)
        return ACT_WATCH_ON;
    if (hooked && !timed_out)
        return ACT_LOOK_AGAIN;
    kill_job(actor, report, cause);
    return ACT_ENDED;
}

enum act_result act_on_findings(struct actor *actor, const struct report *report,
                                enum act_voice voice)
{
    withdraw_passed(actor, report);

    const struct finding *cause = find_cause(actor, report);
    bool news = note_news(actor, report);
    if (!news && !cause)
        return ACT_WATCH_ON;

    /* A reader that saw end-of-file when the job died would miss the last words. */
    bool was_parked = stderr_reattach();
    actor->supervisor->shared->acting = true;
    if (news && voice == ACT_ALOUD)
        act_say_findings(report);

    enum act_result result = respond(actor, report, cause);
    actor->supervisor->shared->acting = false;
    if (was_parked)
        stderr_detach();
    return result;
}

void act_clear(struct actor *actor)
{
    VEC_EACH (memo, &actor->memos)
        free(memo->path);
    VEC_FREE(&actor->memos);
}

unsigned act_needs(const struct act_settings *settings)
{
    bool writes = settings->report || settings->record || settings->kill || settings->on_hang;

    return (writes ? PRIVILEGE_WRITE : 0U) | (settings->kill ? PRIVILEGE_KILL : 0U);
}
