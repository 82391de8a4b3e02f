/*
 * A job is a scheduler's, or else a process with all its descendants. So that a login is not one
 * big job, the processes that only host commands are none: shells, and whatever has started one.
 */
#include "top/roll.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "job/wrappers.h"
#include "sched/proxy.h"
#include "top/usage.h"

/* These start commands with no shell in between. */
#define HOSTS "systemd|sshd|sshd-session|tmux: server|screen|SCREEN|cron|crond"

/* Listing takes at most one part in so many of the time. */
#define SHARE_AFTER_NEWS 300
#define SHARE_OTHERWISE 3000
#define LEAST_PERIOD (10 * SECOND) /* without news: an exec can turn a shell into a job */

static struct roll_entry *add(struct roll *roll, struct job job, enum job_origin origin)
{
    struct roll_entry *entry =
        VEC_PUSH(&roll->entries, (struct roll_entry){ job, .origin = origin });
    struct proc_stat stat;

    if (proc_read_stat(job.root, job.root, &stat))
        memcpy(entry->name, stat.name, sizeof entry->name);
    return entry;
}

void roll_add_named(struct roll *roll, struct job job)
{
    add(roll, job, ORIGIN_NAMED);
}

static bool is_users(pid_t pid)
{
    AUTO_FREE char *status = proc_status(pid);
    struct proc_stat stat;

    return status && proc_number(status, "Uid:", 10) == getuid() &&
           proc_read_stat(pid, pid, &stat) && wrappers_name_helper(stat.name) == HELPER_NONE;
}

bool roll_is_due(struct roll *roll)
{
    duration since = duration_now() - roll->listed_at;
    pid_vec pids = { 0 };

    if (!roll->listed_at || since >= MAX(SHARE_OTHERWISE * roll->cost, LEAST_PERIOD))
        return true;
    if (since < SHARE_AFTER_NEWS * roll->cost)
        return false;
    proc_list(AT_FDCWD, &pids, "/proc");
    VEC_EACH (pid, &pids) {
        if (!roll->is_outdated && !VEC_FIND(&roll->pids, pid, proc_compare_pids))
            roll->is_outdated = is_users(*pid);
    }
    VEC_FREE(&roll->pids);
    roll->pids = pids;
    return roll->is_outdated;
}

/* Every shell with job control ignores these two, and restores them for its commands. */
static bool is_shell(const struct node_process *process)
{
    uint64_t stops = 1U << (SIGTSTP - 1) | 1U << (SIGTTOU - 1);

    return process->stat.terminal && process->group == process->pid &&
           (proc_status_number(process->pid, "SigIgn:", 16) & stops) == stops;
}

/* A first thread that has exited is a zombie, though its process lives. */
static bool is_candidate(const struct node_process *process)
{
    return process->uid == getuid() && process->pid != 1 && !process->daemon_of && !process->job &&
           (process->stat.state != 'Z' || process->stat.threads > 1);
}

/* A flag for each process. The caller owns them. */
static bool *find_hosts(const struct node_jobs *node)
{
    bool *is_host = alloc_zeroed(node->processes.count, sizeof *is_host);

    VEC_EACH (process, &node->processes) {
        if (!is_candidate(process) || proxy_is_helper(process) ||
            !(process->is_caller || text_matches(process->stat.name, HOSTS) || is_shell(process)))
            continue;
        for (const struct node_process *host = process;
             host && !is_host[host - node->processes.items]; host = node_parent(node, host))
            is_host[host - node->processes.items] = true;
    }
    return is_host;
}

/* What a watcher has started is hangdog's, whatever its name, but a keeper's children are a job. */
static bool begins_job(const struct node_jobs *node, const bool *is_host,
                       const struct node_process *process)
{
    const struct node_process *parent = node_parent(node, process);

    if (process->is_caller || is_host[process - node->processes.items] ||
        proxy_is_helper(process) ||
        (parent && wrappers_name_helper(parent->stat.name) == HELPER_WATCHER))
        return false;
    return !parent || parent->uid != process->uid || parent->pid == 1 || parent->daemon_of ||
           is_host[parent - node->processes.items];
}

static void add_unscheduled(struct roll *roll)
{
    const struct node_jobs *node = &roll->node;
    AUTO_FREE bool *is_host = find_hosts(node);

    VEC_EACH (process, &node->processes) {
        const struct job job = { JOB_TREE, process->pid,
                                 .root_start_time = process->stat.start_time };

        if (is_candidate(process) && begins_job(node, is_host, process))
            add(roll, job, process->group == process->session ? ORIGIN_OTHER : ORIGIN_COMMAND);
    }
}

static void add_scheduled(struct roll *roll, const struct node_job *scheduled)
{
    const struct node_process *root = node_process(&roll->node, scheduled->job.root);
    struct job job;

    if (!root || proxy_is_helper(root))
        return;
    proxy_build_job(&roll->node, scheduled, &job);
    job.extent = JOB_FOREST;

    struct roll_entry *entry = add(roll, job, root->stat.terminal ? ORIGIN_COMMAND : ORIGIN_NAMED);
    entry->scheduled = scheduled;
    entry->mark = hash_bytes(HASH_START, job.leads.items, job.leads.count * sizeof(pid_t));
    VEC_EACH (proxy, &job.proxies)
        entry->mark =
            hash_number(entry->mark, 2 * (uint64_t)proxy->pid + proxy->awaits_other_nodes);
}

void roll_list(struct roll *roll)
{
    duration began = usage_of_self();

    VEC_EACH (entry, &roll->entries)
        job_clear(&entry->job);
    roll->entries.count = roll->pids.count = 0;
    node_jobs_clear(&roll->node);
    proc_list(AT_FDCWD, &roll->pids, "/proc");
    node_jobs_list(&roll->node, NODE_CALLER_OTHER);
    VEC_EACH (job, &roll->node.jobs) {
        if ((*job)->owner == getuid())
            add_scheduled(roll, *job);
    }
    add_unscheduled(roll);
    roll->is_outdated = false;
    roll->listed_at = duration_now();
    roll->cost = usage_of_self() - began;
}
