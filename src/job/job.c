#include "job/job.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "job/wrappers.h"
#include "os/proc.h"

bool job_set_root(struct job *job, pid_t root)
{
    struct proc_stat stat;

    if (!proc_read_stat(root, root, &stat))
        return false;
    job->root = root;
    job->root_start_time = stat.start_time;
    return true;
}

bool job_has_ended(const struct job *job)
{
    struct proc_stat stat;

    if (!proc_read_stat(job->root, job->root, &stat))
        return errno == ENOENT || errno == ESRCH;
    return stat.start_time != job->root_start_time ||
           ((stat.state == 'Z' || stat.state == 'X') && stat.threads <= 1);
}

static void add_process(job_member_vec *processes, pid_t pid)
{
    duration cpu = proc_cpu_time(pid);
    struct proc_stat stat;

    if (pid != getpid() && pid != getppid() && proc_read_stat(pid, pid, &stat))
        VEC_PUSH(processes, (struct job_member){ pid, stat.start_time, stat.ppid,
                                                 wrappers_name_helper(stat.name), cpu,
                                                 .has_one_thread = stat.threads == 1 });
}

/* With no descendant to leave it an orphan, a process gets a child only by running. */
static void add_child(job_member_vec *children, pid_t pid, pid_t parent,
                      const job_member_vec *childless)
{
    const struct job_member *known = VEC_FIND(childless, &pid, proc_compare_pids);

    if (known && known->ppid == parent && known->cpu == proc_cpu_time(pid))
        VEC_PUSH(children, *known);
    else
        add_process(children, pid);
}

/* The kernel lists children by the thread that forked them. */
static void list_children(struct job_member *parent, job_member_vec *children,
                          const job_member_vec *childless)
{
    AUTO_VEC pid_vec tids = { 0 };

    if (parent->has_one_thread)
        VEC_PUSH(&tids, parent->pid);
    else
        proc_list(AT_FDCWD, &tids, "/proc/%d/task", parent->pid);
    parent->is_childless = parent->cpu > 0 && tids.count > 0;
    VEC_EACH (tid, &tids) {
        AUTO_FREE char *text =
            proc_slurp(AT_FDCWD, NULL, "/proc/%d/task/%d/children", parent->pid, *tid);
        pid_t child;

        parent->is_childless &= text && !*text;
        for (char *at = text; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
            add_child(children, child, parent->pid, childless);
    }
}

static void list_all_processes(job_member_vec *processes)
{
    AUTO_VEC pid_vec pids = { 0 };

    proc_list(AT_FDCWD, &pids, "/proc");
    VEC_EACH (pid, &pids)
        add_process(processes, *pid);
}

/* `known` is sorted, and holds those that need not be added again. */
static void add_descendants(job_member_vec *members, const job_member_vec *known,
                            const job_member_vec *childless)
{
    /* The `children` files are an option of the kernel's build. */
    bool listed = access("/proc/thread-self/children", R_OK) == 0;
    AUTO_VEC job_member_vec candidates = { 0 };

    if (!listed)
        list_all_processes(&candidates);
    for (size_t i = 0; i < members->count; i++) {
        struct job_member parent = members->items[i];

        if (parent.is_childless)
            continue;
        if (listed) {
            candidates.count = 0;
            list_children(&members->items[i], &candidates, childless);
        }
        /* A pid may have been reused since it was listed, so check the child's own stat. */
        VEC_EACH (candidate, &candidates) {
            if (candidate->ppid == parent.pid && candidate->start_time >= parent.start_time &&
                !VEC_FIND(known, candidate, proc_compare_pids))
                VEC_PUSH(members, *candidate);
        }
    }
}

static void add_listed(const job_member_vec *listed, job_member_vec *members)
{
    VEC_EACH (member, listed) {
        size_t count = members->count;

        add_process(members, member->pid);
        if (members->count > count && members->items[count].start_time != member->start_time)
            members->count = count;
    }
}

static void list_with(const struct job *job, const job_member_vec *others,
                      const job_member_vec *childless, job_member_vec *members)
{
    members->count = 0;
    if (job->extent == JOB_UNDER_REAPER)
        VEC_PUSH(members, (struct job_member){ .pid = job->reaper });
    else if (job->extent == JOB_LISTED || job->extent == JOB_FOREST)
        add_listed(&job->listed, members);
    else if (!job_has_ended(job))
        add_process(members, job->root);
    add_listed(others, members);

    AUTO_VEC job_member_vec first = { 0 };
    VEC_EACH (member, members)
        VEC_PUSH(&first, *member);
    VEC_SORT(&first, proc_compare_pids);
    if (job->extent != JOB_PROCESS && job->extent != JOB_LISTED)
        add_descendants(members, &first, childless);

    /* One that is re-parented during the walk can be met twice. */
    size_t kept = 0;
    VEC_SORT(members, proc_compare_pids);
    VEC_EACH (member, members) {
        if (member->pid != job->reaper && (!kept || members->items[kept - 1].pid != member->pid))
            members->items[kept++] = *member;
    }
    members->count = kept;
}

void job_list(const struct job *job, job_member_vec *members)
{
    const job_member_vec none = { 0 };

    list_with(job, &none, &none, members);
}

void job_list_readable(struct job *job, job_member_vec *members)
{
    list_with(job, &job->peers, &job->childless, members);
    job->childless.count = 0;
    VEC_EACH (member, members) {
        if (member->is_childless)
            VEC_PUSH(&job->childless, *member);
    }
    wrappers_see_through(job, members);
}

bool job_awaits(const struct job *job, pid_t pid)
{
    VEC_EACH (proxy, &job->proxies) {
        if (proxy->lead == pid)
            return true;
    }
    return pid == job->root || VEC_FIND(&job->leads, &pid, proc_compare_pids);
}

void job_clear(struct job *job)
{
    VEC_FREE(&job->inherited);
    VEC_FREE(&job->listed);
    VEC_FREE(&job->leads);
    VEC_FREE(&job->proxies);
    VEC_FREE(&job->tasks);
    VEC_FREE(&job->peers);
    VEC_FREE(&job->childless);
}
