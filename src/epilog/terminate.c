/* The last look at a job that its scheduler is about to kill. */
#include "epilog/epilog.h"

#include "base/diag.h"
#include "base/text.h"
#include "sched/proxy.h"
#include "watch/request.h"

#define PATIENCE (2 * SECOND)
#define WATCH_TIME (PATIENCE + 4 * EPILOG_INTERVAL)

static bool belongs_to_hook(const struct node_jobs *node, const struct node_process *process,
                            const struct node_process *lead)
{
    for (; process && process != lead && process->job; process = node_parent(node, process)) {
        if (process->is_caller)
            return true;
    }
    return false;
}

/* The hook has the job's group id, so its other processes are listed as the job's. */
static void drop_hook_processes(const struct node_jobs *node, const struct node_process *lead)
{
    job_member_vec *listed = &lead->job->job.listed;
    size_t kept = 0;

    VEC_EACH (member, listed) {
        if (!belongs_to_hook(node, node_process(node, member->pid), lead))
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
            !proxy_is_helper(parent) && !belongs_to_hook(node, process, NULL))
            answered |= request_and_wait(process->pid, REQUEST_LAST_REPORT, epilog->limit / 2);
    }
    return answered;
}

/* Stacks come first, in case the job ends meanwhile, and last, to be shown. */
static enum depth until_patience(struct watched *watched)
{
    const struct judgement *judgement = &watched->report.judgement;

    if (watched->looks > 1 && watched->asked == DEPTH_STACKS)
        return DEPTH_NONE;
    if (watched->looks == 0 || judgement->findings.count || judgement->quiet_for >= PATIENCE ||
        duration_now() - watched->first_look_at >= WATCH_TIME - EPILOG_INTERVAL)
        return DEPTH_STACKS;
    return DEPTH_ROUTINE;
}

static void examine(const struct epilog *epilog, const struct node_job *entry)
{
    struct job job;
    proxy_build_job(&epilog->node, entry, &job);

    struct watched *watched = epilog_watch(epilog, entry, job, PATIENCE);
    watched->settings.policy.kill = CONFIDENCE_NONE;
    watched->report.snapshot.scope.brief = true;
    loop_run(&(struct loop){ until_patience, .interval = EPILOG_INTERVAL }, &watched, 1);

    if (watched->looks == 0)
        diag_say("process %d has ended already", job.root);
    else if (was_refused(&watched->report) && defer_to_wrappers(epilog, entry))
        diag_say("process %d cannot be read from here, so 'hangdog run' has made the report",
                 job.root);
    else
        epilog_respond(watched, (struct event){ EVENT_TERMINATED, .pid = job.root });
    watched_free(watched);
}

void epilog_before_kill(struct epilog *epilog, pid_t pid)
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
    drop_hook_processes(&epilog->node, lead);
    examine(epilog, lead->job);
}
