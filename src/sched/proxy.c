#include "sched/proxy.h"

#include "base/text.h"

bool proxy_is_helper(const struct node_process *process)
{
    return text_matches(process->stat.name, "hd-watcher|hd-keeper");
}

static bool is_step_launcher(const struct node_process *process)
{
    return process && text_matches(process->stat.name, "srun|qrsh");
}

/* A keeper's oldest child is the command. The others are orphans that it has adopted. */
static void bind_wrapper(const struct node_jobs *node, const struct node_process *reaper,
                         struct job *view)
{
    const struct node_process *parent = reaper;
    const struct job_member *command = NULL;

    while (parent && proxy_is_helper(parent))
        parent = node_parent(node, parent);
    VEC_EACH (member, &view->listed) {
        if (member->ppid == reaper->pid && (!command || member->start_time < command->start_time))
            command = member;
    }
    if (parent)
        VEC_PUSH(&view->proxies, (struct job_proxy){ parent->pid, command ? command->pid : 0 });
}

/* Nothing ties a launcher to its own step, so each waits for all the tasks that are in sight. */
static void bind_launcher(const struct node_job *entry, pid_t launcher, bool all_in_sight,
                          struct job *view)
{
    if (!all_in_sight)
        VEC_PUSH(&view->proxies, (struct job_proxy){ launcher, 0 });
    VEC_EACH (lead, &entry->job.leads) {
        if (all_in_sight && !(entry->has_script && *lead == entry->job.root))
            VEC_PUSH(&view->proxies, (struct job_proxy){ launcher, *lead });
    }
}

void proxy_build_job(const struct node_jobs *node, const struct node_job *entry, struct job *view)
{
    const struct job *job = &entry->job;
    unsigned launchers = 0;

    *view = (struct job){ .extent = JOB_LISTED,
                          .root = job->root,
                          .root_start_time = job->root_start_time };
    VEC_EACH (member, &job->listed) {
        const struct node_process *process = node_process(node, member->pid);

        launchers += is_step_launcher(process) && !is_step_launcher(node_parent(node, process));
        if (!proxy_is_helper(process) || member->pid == job->root)
            VEC_PUSH(&view->listed, *member);
    }
    VEC_EACH (lead, &job->leads)
        VEC_PUSH(&view->leads, *lead);
    VEC_EACH (member, &job->listed) {
        const struct node_process *process = node_process(node, member->pid);

        if (text_matches(process->stat.name, "hd-keeper"))
            bind_wrapper(node, process, view);
        else if (is_step_launcher(process))
            bind_launcher(entry, process->pid, launchers <= entry->steps, view);
    }
}
