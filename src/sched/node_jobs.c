#include "sched/node_jobs.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

static void add_process(struct node_jobs *node, pid_t pid)
{
    struct node_process process = { .pid = pid, .group = getpgid(pid), .session = getsid(pid) };
    AUTO_FREE char *status = proc_status(pid);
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

    /* A parent that is younger than its child is another process, which has reused the pid. */
    return parent && parent != child && parent->stat.start_time <= child->stat.start_time ? parent
                                                                                          : NULL;
}

struct node_job *node_jobs_add(struct node_jobs *node, const struct scheduler *scheduler,
                               const char *id, const char *task, uid_t owner)
{
    VEC_EACH (known, &node->jobs) {
        const struct job_identity *name = &(*known)->identity;

        if (scheduler && (*known)->scheduler == scheduler && (*known)->owner == owner &&
            strcmp(name->id, id) == 0 && strcmp(name->task ?: "", task ?: "") == 0)
            return *known;
    }

    struct node_job *job = alloc_zeroed(1, sizeof *job);
    job->job.extent = JOB_FOREST;
    job->scheduler = scheduler;
    job->owner = owner;
    job->identity.scheduler = scheduler ? alloc_string(scheduler->name) : NULL;
    job->identity.id = alloc_string_or_null(id);
    job->identity.task = alloc_string_or_null(task);
    return *VEC_PUSH(&node->jobs, job);
}

static void inherit_job(const struct node_jobs *node, struct node_process *process)
{
    for (const struct node_process *ancestor = process; ancestor && !ancestor->daemon_of;
         ancestor = node_parent(node, ancestor)) {
        if (ancestor->job) {
            process->job = ancestor->job;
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
            VEC_PUSH(&process->job->job.listed,
                     (struct job_member){ process->pid, process->stat.start_time,
                                          .ppid = process->stat.ppid });
    }
    VEC_EACH (job, &node->jobs)
        choose_root(*job);
}

/* Anyone can choose a process's name, so only root's and the caller's own are believed. */
static void mark_daemons(struct node_jobs *node, const struct scheduler *scheduler)
{
    VEC_EACH (process, &node->processes) {
        if (text_matches(process->stat.name, scheduler->daemon) &&
            (process->uid == 0 || process->uid == getuid()))
            process->daemon_of = scheduler;
    }
    VEC_EACH (process, &node->processes) {
        const struct node_process *parent = node_parent(node, process);

        process->is_daemons_child = parent && parent->daemon_of;
    }
}

/* Only a program of hangdog's name is asked for its arguments, which a job could make slow. */
static bool is_probe(const struct node_process *process)
{
    char words[PATH_MAX];
    ssize_t size = text_matches(process->stat.name, PACKAGE "*")
                       ? proc_read(AT_FDCWD, words, sizeof words, "/proc/%d/cmdline", process->pid)
                       : 0;

    return size > 0 && strlen(words) < (size_t)size &&
           strcmp(words + strlen(words) + 1, PROBE_COMMAND) == 0;
}

static void mark_probes(struct node_jobs *node)
{
    VEC_EACH (process, &node->processes)
        process->is_probe = is_probe(process);
    VEC_EACH (process, &node->processes) {
        for (struct node_process *above = process; (above = node_parent(node, above));)
            process->is_probe |= above->is_probe;
        for (struct node_process *above = process; above && process->is_probe;
             above = node_parent(node, above))
            above->leads_to_probe = true;
    }
}

static bool may_have_spanning_step(const struct node_jobs *node)
{
    VEC_EACH (job, &node->jobs) {
        if ((*job)->steps && (*job)->scheduler->steps_span_nodes)
            return true;
    }
    return false;
}

void node_jobs_list(struct node_jobs *node, enum node_caller caller)
{
    AUTO_VEC pid_vec pids = { 0 };

    *node = (struct node_jobs){ .caller = caller };
    if (!proc_list(AT_FDCWD, &pids, "/proc") || pids.count == 0)
        VEC_PUSH(&node->warnings, alloc_string("cannot list the processes: is /proc mounted?"));
    VEC_EACH (pid, &pids)
        add_process(node, *pid);

    for (struct node_process *process = node_process(node, getpid()); process;
         process = node_parent(node, process))
        process->is_caller = true;
    if (caller != NODE_CALLER_HOOK)
        mark_probes(node);
    for (const struct scheduler *const *row = sched_table; *row; row++) {
        mark_daemons(node, *row);
        (*row)->find_jobs(node, *row);
    }
    node_jobs_assign_descendants(node);
    if (may_have_spanning_step(node))
        tcp_list(getpid(), &node->sockets);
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
    VEC_FREE(&node->sockets);
    users_clear(&node->users);
    labels_clear(&node->guests);
    string_vec_clear(&node->warnings);
}
