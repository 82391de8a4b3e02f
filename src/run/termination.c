#include "run/termination.h"

#include <signal.h>
#include <sys/param.h>

#include "act/respond.h"
#include "act/save.h"
#include "os/proc.h"
#include "watch/look.h"

#define QUIET_SHARE 10 /* of the patience */

static bool is_quiet(const struct watched *watched)
{
    return watched->report.judgement.quiet_for >= watched->settings.policy.patience / QUIET_SHARE;
}

static void keep_stacks(struct termination *termination, struct watched *watched)
{
    enum stop_policy *stop = &watched->dispatch.settings.stop, usual = *stop;

    *stop = STOP_NEVER;
    look(watched, DEPTH_STACKS);
    *stop = usual;
    save_snapshot(&watched->responder, &watched->report);
    watched_judge(watched);

    termination->catalog = catalog_new();
    THREAD_EACH (process, thread, &watched->report.snapshot) {
        VEC_PUSH(&termination->stacks,
                 (struct kept_stack){ thread->tid,
                                      catalog_import(termination->catalog, thread->stack) });

        /* A finding's stacks are worth a safe stop, so they are to be read again. */
        thread->sample.detail = MIN(thread->sample.detail, DETAIL_FRAMES);
    }
    VEC_SORT(&termination->stacks, proc_compare_pids);
}

void termination_prepare(struct termination *termination, struct watched *watched)
{
    if (is_quiet(watched) && !termination->catalog)
        keep_stacks(termination, watched);
    if (is_quiet(watched) || !termination->catalog)
        return;
    catalog_free(termination->catalog);
    VEC_FREE(&termination->stacks);
    *termination = (struct termination){ 0 };
}

/* A look forgets the stack of a thread that has woken, if only to poll. */
static void restore_stacks(const struct termination *termination, struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        const struct kept_stack *kept =
            VEC_FIND(&termination->stacks, &thread->tid, proc_compare_pids);

        if (kept && kept->stack && (!thread->stack || thread->sample.detail < DETAIL_SHOWN)) {
            thread->stack = catalog_import(snapshot->catalog, kept->stack);
            thread->gap = GAP_NONE;
        }
    }
}

void termination_report(struct termination *termination, struct watched *watched, pid_t sender)
{
    struct snapshot *snapshot = &watched->report.snapshot;

    if (!termination->catalog || termination->is_reported || snapshot_process(snapshot, sender))
        return;
    termination->is_reported = true;
    restore_stacks(termination, snapshot);
    watched_judge_event(watched,
                        (struct event){ EVENT_TERMINATED, watched->job.root, .signal = SIGTERM });
    respond_tell(&watched->responder, &watched->report);
    watched_judge_event(watched, (struct event){ EVENT_NONE });
}
