#include "sched/proxy.h"

#include "job/wrappers.h"

bool proxy_is_helper(const struct node_process *process)
{
    return wrappers_name_helper(process->stat.name) != HELPER_NONE;
}

static bool is_step_launcher(const struct node_process *process)
{
    return process && sched_is_proxy(process->stat.name);
}

/* Where the tasks are for which a job's launchers wait. */
enum placement {
    TASKS_ALL_HERE,
    TASKS_SOME_HERE, /* each launcher has some on this node, and may have more */
    TASKS_ELSEWHERE, /* some launcher has none on this node */
};

static bool has_only_local_tasks(const struct node_jobs *node, const struct node_job *entry,
                                 const struct node_process *launcher)
{
    /* Without the script, the steps here were started from another node. */
    if (!entry->scheduler || !entry->scheduler->steps_span_nodes)
        return entry->has_script;

    struct tcp_connections connections = tcp_count_connections(&node->sockets, launcher->pid);
    return connections.local == 1 && connections.remote == 0;
}

static enum placement find_placement(const struct node_jobs *node, const struct node_job *entry,
                                     unsigned *launchers)
{
    enum placement placement = TASKS_ALL_HERE;

    VEC_EACH (member, &entry->job.listed) {
        const struct node_process *process = node_process(node, member->pid);

        /* srun forks a child that only cleans up after it. */
        if (!is_step_launcher(process) || is_step_launcher(node_parent(node, process)))
            continue;
        if (++*launchers > entry->steps)
            return TASKS_ELSEWHERE;
        if (!has_only_local_tasks(node, entry, process))
            placement = TASKS_SOME_HERE;
    }
    return placement;
}

/* Nothing links a launcher to its own step, so each waits for all the tasks on this node. */
static void add_launcher(const struct node_job *entry, pid_t launcher, enum placement placement,
                         struct job *job)
{
    if (placement == TASKS_ELSEWHERE) {
        VEC_PUSH(&job->proxies, (struct job_proxy){ launcher, .awaits_other_nodes = true });
        return;
    }
    VEC_EACH (lead, &entry->job.leads) {
        if (!(entry->has_script && *lead == entry->job.root))
            VEC_PUSH(&job->proxies,
                     (struct job_proxy){ launcher, *lead,
                                         .awaits_other_nodes = placement != TASKS_ALL_HERE });
    }
}

void proxy_build_job(const struct node_jobs *node, const struct node_job *entry, struct job *job)
{
    const struct job *whole = &entry->job;
    unsigned launchers = 0;
    enum placement placement = find_placement(node, entry, &launchers);

    *job = (struct job){ .extent = JOB_LISTED,
                         .root = whole->root,
                         .root_start_time = whole->root_start_time,
                         .has_outside_step = entry->steps > launchers };
    VEC_EACH (member, &whole->listed)
        VEC_PUSH(&job->listed, *member);
    VEC_EACH (lead, &whole->leads)
        VEC_PUSH(&job->leads, *lead);
    VEC_EACH (member, &whole->listed) {
        const struct node_process *process = node_process(node, member->pid);

        if (process->step)
            VEC_PUSH(&job->tasks, (struct job_task){ member->pid, process->step });
        if (is_step_launcher(process))
            add_launcher(entry, process->pid, placement, job);
    }
}

static bool has_rank(const struct snapshot *snapshot)
{
    VEC_EACH (process, &snapshot->processes) {
        if (process->rank != NO_RANK)
            return true;
    }
    return false;
}

static void mark_tasks(struct snapshot *snapshot, const struct job *job)
{
    VEC_EACH (task, &job->tasks) {
        struct process *process = snapshot_process(snapshot, task->pid);

        if (process) {
            process->step = task->step;
            process->is_launched = job->has_outside_step;
        }
    }
}

void proxy_record(struct snapshot *snapshot, const struct job *job)
{
    /* Tasks elsewhere pass for working, unless ranks here would show it if they did. */
    bool are_tasks_seen = job->proxies.count > 0 && has_rank(snapshot);
    pid_t last = 0;

    mark_tasks(snapshot, job);
    VEC_EACH (proxy, &job->proxies) {
        struct process *process = snapshot_process(snapshot, proxy->pid);
        const struct process *lead = snapshot_process(snapshot, proxy->lead);

        if (!process)
            continue;

        /* It counts as a timed wait, unless one of its leads turns out to be alive on this node. */
        struct wait *wait = &process->proxy_wait;
        if (proxy->pid != last) {
            wait_clear(wait);
            *wait = (struct wait){ .kind = WAIT_CHILD, .deadline = DEADLINE_APPLICATION };
        }
        last = proxy->pid;
        process->proxy = proxy->is_wrapper ? PROXY_WRAPPER : PROXY_LAUNCHER;
        if (proxy->awaits_other_nodes)
            wait_widen(wait, REACH_OTHER_NODES);
        if (lead && lead->sample.live_tid)
            wait_add_holder(wait, (struct holder){ .kind = HOLDER_PROCESS, .id = lead->pid });
        if (wait->holders.count > 0 || (proxy->awaits_other_nodes && are_tasks_seen))
            wait->deadline = DEADLINE_NONE;
    }
}
