#include "sched/leftovers.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "worker/environment.h"

#define DYING_TIME (3 * SECOND) /* freeing a large memory takes seconds */
#define PAUSE (20 * MILLISECOND)

static char *read_status(pid_t pid)
{
    return proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", pid);
}

/* A zombie is only waiting to be reaped, unless a tracer or a thread that lives prevents that. */
static bool is_gone(const char *status)
{
    return !status ||
           (strchr("ZX", *(proc_field(status, "State:") ?: "X")) &&
            proc_number(status, "Threads:", 10) <= 1 && !proc_number(status, "TracerPid:", 10));
}

static bool is_doomed(const char *status)
{
    uint64_t pending = proc_number(status, "ShdPnd:", 16) | proc_number(status, "SigPnd:", 16);

    return pending >> (SIGKILL - 1) & 1;
}

/* One that the scheduler has just killed is given until `deadline` to go. */
static bool is_left(pid_t pid, bool only_if_doomed, duration deadline)
{
    for (;; usleep(PAUSE / MICROSECOND)) {
        AUTO_FREE char *status = read_status(pid);

        if (is_gone(status))
            return false;
        if (!is_doomed(status))
            return !only_if_doomed;
        if (duration_now() >= deadline)
            return true;
    }
}

static void keep_those_left(struct job *job, bool only_if_doomed)
{
    duration deadline = duration_now() + DYING_TIME;
    const struct job_member *oldest = NULL;
    size_t kept = 0;

    VEC_EACH (member, &job->listed) {
        if (is_left(member->pid, only_if_doomed, deadline))
            job->listed.items[kept++] = *member;
    }
    job->listed.count = kept;
    job->leads.count = 0;
    VEC_EACH (member, &job->listed) {
        if (!oldest || member->start_time < oldest->start_time)
            oldest = member;
    }
    job->root = oldest ? oldest->pid : 0;
    job->root_start_time = oldest ? oldest->start_time : 0;
}

static bool claims_job(const struct node_process *process, const char *id)
{
    AUTO(job_clear) struct job alone = { .extent = JOB_LISTED, .root = process->pid };

    VEC_PUSH(&alone.listed, (struct job_member){ .pid = process->pid });
    return strcmp(environment_read_overrides(&alone).job_id, id) == 0;
}

/* A process with a living parent is somebody's business: a login shell's, or another job's. */
static void claim_orphans(struct node_jobs *node, struct node_job *entry)
{
    VEC_EACH (process, &node->processes) {
        if (process->uid == entry->owner && process->stat.ppid == 1 && !process->job &&
            !process->is_caller && !process->is_schedulers &&
            claims_job(process, entry->identity.id))
            process->job = entry;
    }
    node_jobs_assign_descendants(node);
}

static bool has_other_job(const struct node_jobs *node, const struct node_job *entry)
{
    VEC_EACH (other, &node->jobs) {
        if (*other != entry && (*other)->owner == entry->owner && (*other)->job.listed.count)
            return true;
    }

    /* An interactive step is in no job of the census. */
    VEC_EACH (process, &node->processes) {
        const struct node_process *parent = node_parent(node, process);

        if (process->uid == entry->owner && !process->is_caller && parent && parent->is_schedulers)
            return true;
    }
    return false;
}

static struct node_job *find_slurm_job(struct node_jobs *node, enum leftover_tie *tie)
{
    const char *id = getenv("SLURM_JOB_ID"), *owner = getenv("SLURM_JOB_UID");

    if (!id || !*id) {
        diag_say("no job has ended here: epilog is for Grid Engine or Slurm to run; "
                 "see hangdog-epilog(1)");
        return NULL;
    }

    /* Root's daemons inherit the variable when a job or its prolog restarts them. */
    struct node_job *entry = node_find_job(node, SCHED_SLURM, id, NULL);
    uid_t uid = owner ? (uid_t)strtoul(owner, NULL, 10) : 0;
    if (entry || uid == 0)
        return entry;
    entry = node_jobs_add(node, SCHED_SLURM, id, NULL, uid);
    claim_orphans(node, entry);
    *tie = has_other_job(node, entry) ? LEFTOVER_DOUBTFUL : LEFTOVER_HINTED;
    return entry;
}

static bool is_under_shepherd(const struct node_jobs *node)
{
    VEC_EACH (process, &node->processes) {
        if (process->is_caller && process->is_schedulers &&
            text_starts_with(process->stat.name, "sge_shepherd"))
            return true;
    }
    return false;
}

static struct node_job *find_gridengine_job(const struct node_jobs *node)
{
    VEC_EACH (entry, &node->jobs) {
        if ((*entry)->has_caller)
            return *entry;
    }
    diag_say("cannot tell which job has ended: its spool directory cannot be read");
    return NULL;
}

bool leftovers_find(struct node_jobs *node, struct leftovers *leftovers)
{
    leftovers->tie = LEFTOVER_TRACKED;

    /* Under Grid Engine the environment is the job's, and could name anyone's Slurm job. */
    struct node_job *entry =
        is_under_shepherd(node) ? find_gridengine_job(node) : find_slurm_job(node, &leftovers->tie);
    if (!entry)
        return false;

    /* The scheduler still waits for a part of it, so the rest may be at work. */
    if (entry->job.leads.count)
        leftovers->tie = LEFTOVER_UNKILLABLE;
    keep_those_left(&entry->job, leftovers->tie == LEFTOVER_UNKILLABLE);
    leftovers->entry = entry;
    return entry->job.listed.count > 0;
}
