#include "sched/gridengine.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/text.h"

static unsigned long read_number(int spool, const char *name)
{
    char text[32];

    proc_read(spool, text, sizeof text, "%s", name);
    return strtoul(text, NULL, 10);
}

static char *read_setting(const char *config, const char *key)
{
    const char *value = config ? proc_field(config, key) : NULL;

    return value ? alloc_format("%.*s", (int)strcspn(value, "\r\n"), value) : NULL;
}

static bool has_group(const struct node_process *process, unsigned long group)
{
    for (char *at = process->groups, *end;; at = end) {
        unsigned long number = strtoul(at, &end, 10);

        if (end == at || number == group)
            return end != at;
    }
}

/* A shepherd works in its job's spool directory, which only the administrator may write. */
static int open_spool(const struct node_process *shepherd, const char *spool)
{
    AUTO_FREE char *cwd = alloc_format("/proc/%d/cwd", shepherd->pid);

    return open(spool && shepherd->is_caller ? spool : cwd, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool is_administrators(int spool, const struct node_process *shepherd, uid_t owner)
{
    struct stat status;

    return fstat(spool, &status) == 0 && !(status.st_mode & S_IWOTH) &&
           (status.st_uid != owner || owner == shepherd->uid || owner == shepherd->effective_uid);
}

/* Groups are reused, so what an earlier job left behind, and its children, may have this one's. */
static bool is_of_earlier_job(const struct node_jobs *node, const struct node_process *process,
                              const struct node_process *shepherd, unsigned long group)
{
    for (; process && !process->is_schedulers && has_group(process, group);
         process = node_parent(node, process)) {
        if (process->stat.start_time < shepherd->stat.start_time)
            return true;
    }
    return false;
}

static void claim_processes(struct node_jobs *node, const struct node_process *shepherd,
                            struct node_job *job, unsigned long group)
{
    VEC_EACH (process, &node->processes) {
        if (process->uid == job->owner && !process->is_schedulers && has_group(process, group) &&
            !is_of_earlier_job(node, process, shepherd, group))
            process->job = job;
    }
}

static void claim_job(struct node_jobs *node, const struct node_process *shepherd, int spool)
{
    struct stat trace;

    /* This file is made over to the job's owner, whose name a directory server may have to map. */
    if (fstatat(spool, "trace", &trace, AT_SYMLINK_NOFOLLOW) < 0 ||
        !is_administrators(spool, shepherd, trace.st_uid))
        return;

    AUTO_FREE char *config = proc_slurp(spool, NULL, "config");
    AUTO_FREE char *id = read_setting(config, "job_id=");
    AUTO_FREE char *task = read_setting(config, "ja_task_id=");
    AUTO_FREE char *step = read_setting(config, "pe_task_id=");
    unsigned long group = read_number(spool, "addgrpid");
    if (!id)
        return;

    struct node_job *job = node_jobs_add(node, SCHED_GRIDENGINE, id, task, trace.st_uid);
    job->has_caller |= shepherd->is_caller;
    if (!job->identity.user)
        job->identity.user = read_setting(config, "job_owner=");
    if (group)
        claim_processes(node, shepherd, job, group);

    struct node_process *lead = node_process(node, (pid_t)read_number(spool, "job_pid"));
    if (!lead || lead->stat.ppid != shepherd->pid)
        return;
    lead->job = job;
    VEC_PUSH(&job->job.leads, lead->pid);
    if (step && *step) {
        job->steps++;
    } else {
        job->job.root = lead->pid;
        job->has_script = true;
    }
}

void gridengine_claim(struct node_jobs *node, const char *spool)
{
    VEC_EACH (process, &node->processes) {
        if (text_starts_with(process->stat.name, "sge_shepherd") && node_trusts(process))
            process->is_schedulers = true;
    }
    VEC_EACH (process, &node->processes) {
        if (!process->is_schedulers)
            continue;

        AUTO_CLOSE int directory = open_spool(process, spool);
        if (directory >= 0)
            claim_job(node, process, directory);
        else if (errno != ENOENT && errno != ESRCH)
            VEC_PUSH(&node->warnings,
                     alloc_format("cannot find the job of Grid Engine's shepherd %d: %s; use root",
                                  process->pid, strerror(errno)));
    }
}
