#include "sched/node_jobs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "sched/gridengine.h"
#include "sched/slurm.h"

static void add_process(struct node_jobs *node, pid_t pid)
{
    struct node_process process = { .pid = pid, .group = getpgid(pid) };
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", pid);
    const char *uids = status ? proc_field(status, "Uid:") : NULL;
    const char *groups = status ? proc_field(status, "Groups:") : NULL;
    char *next;

    if (!uids || !groups || !proc_read_stat(pid, pid, &process.stat))
        return;
    if (!proc_field(status, "VmSize:") && process.stat.state != 'Z')
        return; /* one of the kernel's threads */
    process.uid = (uid_t)strtoul(uids, &next, 10);
    process.effective_uid = (uid_t)strtoul(next, NULL, 10);
    process.groups = alloc_format("%.*s", (int)strcspn(groups, "\n"), groups);
    VEC_PUSH(&node->processes, process);
}

struct node_process *node_process(const struct node_jobs *node, pid_t pid)
{
    return VEC_FIND(&node->processes, &pid, proc_compare_pids);
}

struct node_process *node_parent(const struct node_jobs *node, const struct node_process *child)
{
    struct node_process *parent = node_process(node, child->stat.ppid);

    /* A younger one has only taken over the parent's pid. */
    return parent && parent != child && parent->stat.start_time <= child->stat.start_time ? parent
                                                                                          : NULL;
}

bool node_trusts(const struct node_process *process)
{
    return process->uid == 0 || process->uid == getuid();
}

static bool is_named(const struct node_job *job, const char *scheduler, const char *id,
                     const char *task)
{
    const struct job_identity *name = &job->identity;

    if (text_matches(task, "0|undefined"))
        task = NULL;
    return name->scheduler && strcmp(name->scheduler, scheduler) == 0 &&
           strcmp(name->id, id) == 0 && strcmp(name->task ?: "", task ?: "") == 0;
}

struct node_job *node_find_job(const struct node_jobs *node, const char *scheduler, const char *id,
                               const char *task)
{
    VEC_EACH (job, &node->jobs) {
        if (is_named(*job, scheduler, id, task))
            return *job;
    }
    return NULL;
}

struct node_job *node_jobs_add(struct node_jobs *node, const char *scheduler, const char *id,
                               const char *task, uid_t owner)
{
    VEC_EACH (known, &node->jobs) {
        if (scheduler && (*known)->owner == owner && is_named(*known, scheduler, id, task))
            return *known;
    }

    struct node_job *job = alloc_zeroed(1, sizeof *job);
    job->job.extent = JOB_FOREST;
    job->owner = owner;
    if (scheduler) {
        job->identity.scheduler = alloc_string(scheduler);
        job->identity.id = alloc_string(id);
    }
    if (task && !text_matches(task, "0|undefined"))
        job->identity.task = alloc_string(task);
    return *VEC_PUSH(&node->jobs, job);
}

static void inherit_job(const struct node_jobs *node, struct node_process *process)
{
    for (const struct node_process *elder = process; elder && !elder->is_schedulers;
         elder = node_parent(node, elder)) {
        if (elder->job) {
            process->job = elder->job;
            return;
        }
    }
}

static bool is_lead(const struct job *job, pid_t pid)
{
    return VEC_FIND(&job->leads, &pid, proc_compare_pids);
}

static void choose_root(struct node_job *entry)
{
    struct job *job = &entry->job;
    const struct job_member *root = VEC_FIND(&job->listed, &job->root, proc_compare_pids);

    VEC_SORT(&job->leads, proc_compare_pids);
    entry->has_script = entry->has_script && root;
    VEC_EACH (member, &job->listed) {
        int rank = root ? COMPARE(is_lead(job, member->pid), is_lead(job, root->pid)) : 1;

        if (!entry->has_script && (rank ? rank > 0 : member->start_time < root->start_time))
            root = member;
    }
    job->root = root ? root->pid : 0;
    job->root_start_time = root ? root->start_time : 0;
}

void node_jobs_assign_descendants(struct node_jobs *node)
{
    VEC_EACH (job, &node->jobs)
        (*job)->job.listed.count = 0;
    VEC_EACH (process, &node->processes) {
        inherit_job(node, process);
        if (process->job && process->is_caller)
            process->job->has_caller = true;
        else if (process->job)
            VEC_PUSH(
                &process->job->job.listed,
                (struct job_member){ process->pid, process->stat.start_time, process->stat.ppid });
    }
    VEC_EACH (job, &node->jobs)
        choose_root(*job);
}

void node_jobs_list(struct node_jobs *node, const char *spool)
{
    pid_vec pids = { 0 };

    *node = (struct node_jobs){ 0 };
    if (!proc_list(AT_FDCWD, &pids, "/proc") || pids.count == 0)
        VEC_PUSH(&node->warnings, alloc_string("cannot list the processes: is /proc mounted?"));
    VEC_EACH (pid, &pids)
        add_process(node, *pid);
    VEC_FREE(&pids);

    for (struct node_process *process = node_process(node, getpid()); process;
         process = node_parent(node, process))
        process->is_caller = true;
    gridengine_claim(node, spool);
    slurm_claim(node);
    node_jobs_assign_descendants(node);
}

void node_jobs_clear(struct node_jobs *node)
{
    VEC_EACH (process, &node->processes)
        free(process->groups);
    VEC_FREE(&node->processes);
    VEC_EACH (job, &node->jobs) {
        job_clear(&(*job)->job);
        job_identity_clear(&(*job)->identity);
        free(*job);
    }
    VEC_FREE(&node->jobs);
    string_vec_clear(&node->warnings);
}
