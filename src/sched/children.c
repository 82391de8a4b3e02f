#include "sched/children.h"

#include "base/alloc.h"

static void claim_session(struct node_jobs *node, const struct node_process *lead, pid_t session)
{
    VEC_EACH (process, &node->processes) {
        if (!process->job && !process->daemon_of && process->uid == lead->uid &&
            process->session == session)
            process->job = lead->job;
    }
}

void children_find_jobs(struct node_jobs *node, const struct scheduler *scheduler)
{
    VEC_EACH (lead, &node->processes) {
        const struct node_process *daemon = node_parent(node, lead);

        /* Root's are prologues, hooks and other daemons. */
        if (!daemon || daemon->daemon_of != scheduler || lead->daemon_of || lead->uid == 0)
            continue;

        AUTO_FREE char *id = alloc_format("pid-%d", lead->pid);
        lead->job = node_jobs_add(node, scheduler, id, NULL, lead->uid);
        lead->job->job.root = lead->pid;
        lead->job->has_script = true;
        VEC_PUSH(&lead->job->job.leads, lead->pid);

        /* A session that root's daemon began may have other jobs in it. */
        if (lead->session == lead->pid ||
            (lead->session == daemon->pid && daemon->uid == lead->uid))
            claim_session(node, lead, lead->session);
    }
}
