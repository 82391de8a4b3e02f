#include "epilog/terminate.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "judge/event.h"
#include "sched/proxy.h"
#include "watch/request.h"

#define INTERVAL (SECOND / 4)
#define PATIENCE (2 * SECOND)
#define WATCH_TIME (PATIENCE + 4 * INTERVAL)

/* A proof holds however short the look. What rests on patience is worth one grade less. */
static void discount_findings(struct report *report)
{
    size_t kept = 0;

    if (report->judgement.findings.count)
        report->judgement.verdict = VERDICT_WAITING;
    VEC_EACH (finding, &report->judgement.findings) {
        if (finding->confidence == CONFIDENCE_POSSIBLE) {
            finding_clear(finding);
            continue;
        }
        if (finding->confidence == CONFIDENCE_LIKELY) {
            finding->confidence = CONFIDENCE_POSSIBLE;
            VEC_PUSH(&finding->evidence,
                     alloc_string("it was watched only for its last seconds, too few to be sure"));
        }
        if (kept == 0)
            report->judgement.verdict =
                finding->confidence == CONFIDENCE_CERTAIN ? VERDICT_HUNG : VERDICT_SUSPECT;
        report->judgement.findings.items[kept++] = *finding;
    }
    report->judgement.findings.count = kept;
}

static bool is_hooks(const struct node_jobs *node, const struct node_process *process,
                     const struct node_process *lead)
{
    for (; process && process != lead && process->job; process = node_parent(node, process)) {
        if (process->is_caller)
            return true;
    }
    return false;
}

/* The hook has the job's group id, so the census counts its other processes as the job's. */
static void drop_hooks_own(const struct node_jobs *node, const struct node_process *lead)
{
    job_member_vec *listed = &lead->job->job.listed;
    size_t kept = 0;

    VEC_EACH (member, listed) {
        if (!is_hooks(node, node_process(node, member->pid), lead))
            listed->items[kept++] = *member;
    }
    listed->count = kept;
}

static bool was_refused(const struct report *report)
{
    THREAD_EACH (process, thread, &report->snapshot) {
        if (thread->gap == GAP_REFUSED)
            return true;
    }
    return false;
}

/* Under Yama only an ancestor can read the job, and the watcher of `hangdog run` is one. */
static bool defer_to_wrappers(const struct epilog *epilog, const struct node_job *entry)
{
    const struct node_jobs *node = &epilog->node;
    bool answered = false;

    VEC_EACH (process, &node->processes) {
        const struct node_process *parent = node_parent(node, process);

        if (process->job == entry && text_matches(process->stat.name, "hd-watcher") && parent &&
            !proxy_is_helper(parent) && !is_hooks(node, process, NULL))
            answered |= request_and_wait(process->pid, REQUEST_LAST_REPORT, epilog->limit / 2);
    }
    return answered;
}

/* Stacks come first, in case the job ends meanwhile. False if it had ended already. */
static bool observe(struct watch *watch)
{
    if (!watch_look(watch, LOOK_STACKS))
        return false;
    for (duration end = duration_now() + WATCH_TIME; duration_now() < end;) {
        usleep(INTERVAL / MICROSECOND);
        if (watch_report(watch)->judgement.findings.count || !watch_look(watch, LOOK_JUDGE))
            break;
    }
    watch_look(watch, LOOK_STACKS);
    return true;
}

static void examine(const struct epilog *epilog, const struct node_job *entry)
{
    struct watch_settings settings = epilog->watch;
    AUTO(job_clear) struct job view;

    settings.interval = INTERVAL;
    settings.patience = PATIENCE;
    proxy_build_job(&epilog->node, entry, &view);

    struct watch *watch = epilog_watch(entry, &view, &settings);
    struct report *report = watch_report(watch);
    if (!observe(watch)) {
        diag_say("process %d has ended already", view.root);
    } else if (was_refused(report) && defer_to_wrappers(epilog, entry)) {
        diag_say("process %d cannot be read from here, so 'hangdog run' has made the report",
                 view.root);
    } else {
        discount_findings(report);
        event_add_termination(report, view.root);
        epilog_publish(epilog, entry, report);
    }
    watch_free(watch);
}

void terminate_examine(struct epilog *epilog, pid_t pid)
{
    struct node_process *lead = node_process(&epilog->node, pid);

    if (!lead || lead->is_caller) {
        diag_say("there is no process %d to examine", pid);
        return;
    }
    if (!lead->job) {
        lead->job = node_jobs_add(&epilog->node, NULL, NULL, NULL, lead->uid);
        VEC_PUSH(&lead->job->job.leads, pid);
        node_jobs_assign_descendants(&epilog->node);
    }
    drop_hooks_own(&epilog->node, lead);
    examine(epilog, lead->job);
}
