#include "sched/leftovers.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"

#define EXIT_TIME (3 * SECOND) /* freeing a large memory takes seconds */
#define PAUSE (20 * MILLISECOND)

/* A zombie is only waiting to be reaped, unless a tracer or a thread that lives prevents that. */
static bool is_gone(const char *status)
{
    return !status ||
           (strchr("ZX", *(proc_field(status, "State:") ?: "X")) &&
            proc_number(status, "Threads:", 10) <= 1 && !proc_number(status, "TracerPid:", 10));
}

static bool has_sigkill_pending(const char *status)
{
    uint64_t pending = proc_number(status, "ShdPnd:", 16) | proc_number(status, "SigPnd:", 16);

    return pending >> (SIGKILL - 1) & 1;
}

/* One that the scheduler has just killed has until `deadline` to exit. */
static bool is_left(pid_t pid, bool only_if_killed, duration deadline)
{
    for (;; usleep(PAUSE / MICROSECOND)) {
        AUTO_FREE char *status = proc_status(pid);

        if (is_gone(status))
            return false;
        if (!has_sigkill_pending(status))
            return !only_if_killed;
        if (duration_now() >= deadline)
            return true;
    }
}

static void keep_those_left(struct job *job, bool only_if_killed)
{
    duration deadline = duration_now() + EXIT_TIME;
    const struct job_member *oldest = NULL;
    size_t kept = 0;

    VEC_EACH (member, &job->listed) {
        if (is_left(member->pid, only_if_killed, deadline))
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

/* Only orphans: a process with a living parent belongs to a login shell, or to another job. */
static void claim_orphans(struct node_jobs *node, struct node_job *entry,
                          leftovers_claim *claims_job)
{
    VEC_EACH (process, &node->processes) {
        if (process->uid == entry->owner && process->stat.ppid == 1 && !process->job &&
            !process->is_caller && !process->daemon_of && claims_job(process, entry))
            process->job = entry;
    }
    node_jobs_assign_descendants(node);
}

static bool has_other_job(const struct node_jobs *node, const struct node_job *entry)
{
    VEC_EACH (process, &node->processes) {
        const struct node_job *job = process->job;

        if (!process->is_caller && ((job && job != entry && job->owner == entry->owner) ||
                                    (process->is_daemons_child && process->uid == entry->owner)))
            return true;
    }
    return false;
}

bool leftovers_find(struct node_jobs *node, leftovers_claim *claims_job,
                    struct leftovers *leftovers)
{
    const struct scheduler *const *row = sched_table;

    *leftovers = (struct leftovers){ .tie = LEFTOVER_TRACKED };
    while (*row && !((*row)->ended_job && (*row)->ended_job(node, leftovers)))
        row++;
    if (!*row)
        diag_say("no job has ended here: epilog is for Grid Engine or Slurm to run; "
                 "see hangdog-epilog(1)");

    struct node_job *entry = leftovers->entry;
    if (!entry)
        return false;
    if (leftovers->tie == LEFTOVER_HINTED) {
        claim_orphans(node, entry, claims_job);
        if (has_other_job(node, entry))
            leftovers->tie = LEFTOVER_DOUBTFUL;
    }

    /* The scheduler still waits for a part of it, so the rest may still be working. */
    if (entry->job.leads.count)
        leftovers->tie = LEFTOVER_UNKILLABLE;
    keep_those_left(&entry->job, leftovers->tie == LEFTOVER_UNKILLABLE);
    return entry->job.listed.count > 0;
}
