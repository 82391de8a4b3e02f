#include "act/finish.h"

#include <sys/param.h>

#include "act/hook.h"
#include "act/notify.h"
#include "act/owner.h"
#include "base/alloc.h"
#include "base/hash.h"
#include "model/policy_choice.h"

#define FORCE_LIMIT (10 * SECOND)
#define ABORTS "std::terminate*|abort|__GI_abort|__assert_fail*|__libc_message*|*Py_FatalError*"

static uint64_t mark(const struct process *process)
{
    return hash_number(hash_number(HASH_START, (uint64_t)process->pid), process->sample.start_time);
}

/* Culprits come first, so of several that wait for each other in their exits, this is the last. */
const struct process *finish_find_process(const struct report *report,
                                          const struct finding *finding)
{
    VEC_EACH (tid, &finding->threads) {
        struct process *process;

        if (snapshot_thread(&report->snapshot, *tid, &process) && process->phase != PHASE_RUNNING)
            return process;
    }
    return NULL;
}

const struct finding *finish_find(const struct responder *responder, const struct report *report)
{
    if (!responder->force_exit || report->snapshot.event.kind != EVENT_NONE)
        return NULL;
    VEC_EACH (finding, &report->judgement.findings) {
        bool is_sure = finding->kind == FINDING_SHUTDOWN_HANG &&
                       policy_governs(responder->policy, finding) &&
                       finding->confidence >= CONFIDENCE_LIKELY && !finding->spared_for;
        const struct process *process = is_sure ? finish_find_process(report, finding) : NULL;

        if (process && mark(process) != responder->passed_over &&
            mark(process) != responder->done.unfinishable)
            return finding;
    }
    return NULL;
}

bool finish_may_be_asked_for(const struct responder *responder)
{
    return responder->done.is_finishable && responder->policy->heeds_overrides &&
           !responder->policy->only_looks;
}

bool finish_is_asked_for(const struct responder *responder, bool is_exempt)
{
    const struct policy *policy = responder->policy;
    enum wish in_record =
        responder->record.owner == responder->owner ? responder->record.finish : WISH_UNSAID;

    /* The record can be changed while the job runs, so it is the later word. */
    enum wish wish = !policy->heeds_overrides ? WISH_UNSAID : in_record ?: responder->wish;

    if (policy->only_looks || policy->is_disarmed)
        return false;
    return wish ? wish == WISH_YES : policy->finish && !is_exempt;
}

static bool has_crashed(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->in_crash_handler || stack_find_function(thread->stack, ABORTS))
            return true;
    }
    return false;
}

/* What an exit handler forks has the exit on its stack, but work of its own to do. */
static bool may_have_inherited_exit(const struct report *report, const struct process *process)
{
    const struct process *parent = snapshot_process(&report->snapshot, process->ppid);

    return process->is_forked && parent && parent->phase != PHASE_RUNNING;
}

/* What not even --done-if can outweigh, or NULL. */
static const char *find_bar(const struct responder *responder, const struct report *report,
                            const struct process *process)
{
    const struct own_exit *exit = &process->exit;

    if (notify_is_for_sweep(responder) && !process_is_readable_by(process, responder->owner))
        return "it has rights that the job's owner has not";
    if (has_crashed(process) || report->judgement.verdict == VERDICT_CRASHED)
        return "it has crashed";
    if (may_have_inherited_exit(report, process))
        return "it is a fork of a process that is exiting, so the status may not be its own";
    if (!exit->was_read)
        return "its memory could not be read";
    if (exit->has_failed && exit->status == NO_EXIT_STATUS)
        return "it has failed, and its exit status cannot be read";
    return NULL;
}

static const char *find_doubt(const struct process *process)
{
    return process->exit.status == NO_EXIT_STATUS ? "its exit status cannot be read"
                                                  : process->exit.unwritten;
}

static void refuse(struct responder *responder, const struct report *report,
                   const struct process *process, const char *cause, const char *remedy)
{
    AUTO_FREE char *line =
        alloc_format("%s (%d) is not finished: %s%s", process->name, process->pid, cause, remedy);

    responder->passed_over = mark(process);
    if (process->exit.was_read)
        responder->done.unfinishable = mark(process);
    responder->is_not_done |= process->exit.has_failed || has_crashed(process);
    notify_say(responder, report, "%s", line);
    if (notify_is_for_sweep(responder))
        owner_say(responder, report, line);
}

bool finish_check(struct responder *responder, const struct report *report,
                  const struct finding *cause)
{
    const struct process *process = finish_find_process(report, cause);
    const char *bar = find_bar(responder, report, process), *doubt = find_doubt(process);

    if (bar)
        refuse(responder, report, process, bar, "");
    else if (doubt && !responder->settings.done_if)
        refuse(responder, report, process, doubt,
               notify_is_for_sweep(responder) ? "" : "; --done-if can vouch for its results");
    return responder->passed_over != mark(process);
}

bool finish_process(struct responder *responder, const struct report *report,
                    const struct finding *cause)
{
    if (!finish_check(responder, report, cause))
        return false;

    const struct process *process = finish_find_process(report, cause);
    const char *doubt = find_doubt(process);

    if (doubt && !hook_run(responder, "--done-if", responder->settings.done_if, report, cause,
                           ACTION_FINISHED)) {
        responder->is_not_done = true;
        refuse(responder, report, process, doubt, "");
        return false;
    }

    int status = MAX(process->exit.status, EXIT_SUCCESS);
    AUTO_FREE char *line =
        alloc_format("%s (%d) is made to exit with %s %d%s%s", process->name, process->pid,
                     status == process->exit.status ? "its own status," : "status", status,
                     doubt ? ", since the --done-if command succeeded, though " : "", doubt ?: "");

    /* A scheduler passes on no message for a job that has ended. */
    if (notify_is_for_sweep(responder))
        owner_tell(responder, report,
                   (struct owner_news){ cause, ACTION_FINISHED, .aftermath.line = line });
    if (responder->let_go)
        responder->let_go(responder->tracer);
    responder_allow(responder, FORCE_LIMIT);

    const char *failure = responder->force_exit(responder->crash_tracer, process, status);
    if (failure)
        refuse(responder, report, process, failure, "");
    else
        notify_say(responder, report, "finished: %s", line);
    return !failure;
}

void finish_forget(struct responder *responder)
{
    struct actions *done = &responder->done;
    struct ledger_account ledger = done->ledger;

    done->ledger = (struct ledger_account){ 0 };
    actions_clear(done);
    *done = (struct actions){ .ledger = ledger };
}
