#include "sched/proxy.h"

#include "base/text.h"

bool proxy_is_helper(const struct node_process *process)
{
    return text_matches(process->stat.name, "hd-watcher|hd-keeper");
}

static bool is_step_launcher(const struct node_process *process)
{
    return process && sched_is_proxy(process->stat.name);
}

/* A reaper's oldest child is the command. The others are orphans that it has adopted. */
static void add_wrapper(const struct node_jobs *node, const struct node_process *reaper,
                        struct job *job)
{
    const struct node_process *parent = node_parent(node, reaper);
    const struct job_member *command = NULL;

    while (parent && proxy_is_helper(parent))
        parent = node_parent(node, parent);
    VEC_EACH (member, &job->listed) {
        if (member->ppid == reaper->pid && (!command || member->start_time < command->start_time))
            command = member;
    }
    if (parent)
        VEC_PUSH(&job->proxies, (struct job_proxy){ parent->pid, command ? command->pid : 0 });
}

/* Nothing links a launcher to its own step, so each waits for all the tasks on this node. */
static void add_launcher(const struct node_job *entry, pid_t launcher, bool are_steps_here,
                         struct job *job)
{
    if (!are_steps_here)
        VEC_PUSH(&job->proxies, (struct job_proxy){ launcher, 0 });
    VEC_EACH (lead, &entry->job.leads) {
        if (are_steps_here && !(entry->has_script && *lead == entry->job.root))
            VEC_PUSH(&job->proxies, (struct job_proxy){ launcher, *lead });
    }
}

void proxy_build_job(const struct node_jobs *node, const struct node_job *entry, struct job *job)
{
    const struct job *whole = &entry->job;
    unsigned launchers = 0;

    *job = (struct job){ .extent = JOB_LISTED,
                         .root = whole->root,
                         .root_start_time = whole->root_start_time };
    VEC_EACH (member, &whole->listed) {
        const struct node_process *process = node_process(node, member->pid);

        launchers += is_step_launcher(process) && !is_step_launcher(node_parent(node, process));
        if (!proxy_is_helper(process) || member->pid == whole->root)
            VEC_PUSH(&job->listed, *member);
    }
    VEC_EACH (lead, &whole->leads)
        VEC_PUSH(&job->leads, *lead);
    VEC_EACH (member, &whole->listed) {
        const struct node_process *process = node_process(node, member->pid);

        if (text_matches(process->stat.name, "hd-keeper"))
            add_wrapper(node, process, job);
        else if (is_step_launcher(process))
            add_launcher(entry, process->pid, launchers <= entry->steps, job);
    }
}

static void discard_own_waits(struct process *process)
{
    process->caught_signals = 0;
    process->has_timer = false;
    process->sample.lost_thread = false;
    process->relays = true;
    VEC_EACH (thread, &process->threads) {
        thread->role = thread->tid == process->pid ? ROLE_APPLICATION : ROLE_SERVICE;
        if (thread->tid != process->pid || !thread_is_asleep(thread) ||
            thread->sample.in_filesystem)
            continue;

        /* It counts as a timed wait, unless one of its leads turns out to be alive on this node. */
        wait_clear(&thread->wait);
        thread->wait = (struct wait){ .kind = WAIT_CHILD, .deadline = DEADLINE_APPLICATION };
        thread->sample.ran = false;
    }
}

void proxy_set_waits(struct snapshot *snapshot, const struct job *job)
{
    pid_t last = 0;

    VEC_EACH (proxy, &job->proxies) {
        struct process *process = snapshot_process(snapshot, proxy->pid);
        struct thread *thread = process ? process_thread(process, process->pid) : NULL;
        const struct process *lead = snapshot_process(snapshot, proxy->lead);

        if (!thread)
            continue;
        if (proxy->pid != last)
            discard_own_waits(process);
        last = proxy->pid;
        if (lead && lead->sample.live_tid && thread->wait.kind == WAIT_CHILD) {
            thread->wait.deadline = DEADLINE_NONE;
            wait_add_holder(&thread->wait,
                            (struct holder){ .kind = HOLDER_PROCESS, .id = lead->pid });
        }
    }
}
