#include "sched/sched.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "sched/node_jobs.h"

/* The names are those of environment variables. */
static const struct scheduler {
    const char *name;
    const char *parent; /* the process that starts its jobs */
    const char *mark;   /* set in its jobs, and nowhere else */
    const char *id, *array_id, *task, *user, *reruns;
    bool counts_reruns;
} schedulers[] = {
    { SCHED_GRIDENGINE, "sge_shepherd*", "SGE_JOB_SPOOL_DIR", "JOB_ID", "JOB_ID", "SGE_TASK_ID",
      "LOGNAME", "RESTARTED", false },
    { SCHED_SLURM, "slurmstepd*", "SLURM_JOB_ID", "SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID",
      "SLURM_ARRAY_TASK_ID", "SLURM_JOB_USER", "SLURM_RESTART_COUNT", true },
};

static const char *look_up(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value && strcmp(value, "undefined") != 0 ? value : NULL;
}

static char *copy_variable(const char *variable)
{
    const char *value = look_up(variable);

    return value ? alloc_string(value) : NULL;
}

static unsigned generations_below(const char *name)
{
    struct proc_stat stat = { .ppid = getppid() };

    for (unsigned count = 0; proc_read_stat(stat.ppid, stat.ppid, &stat); count++) {
        if (text_matches(stat.name, name))
            return count;
    }
    return UINT_MAX;
}

/* A job that was submitted from another scheduler's job has the variables of both. */
static const struct scheduler *find_scheduler(void)
{
    const struct scheduler *found = NULL;

    ARRAY_EACH (scheduler, schedulers) {
        if (look_up(scheduler->mark) &&
            (!found || generations_below(scheduler->parent) < generations_below(found->parent)))
            found = scheduler;
    }
    return found;
}

void sched_identify(struct job_identity *identity)
{
    const struct scheduler *scheduler = find_scheduler();

    if (!scheduler)
        return;
    identity->scheduler = alloc_string(scheduler->name);
    identity->task = copy_variable(scheduler->task);
    identity->id = copy_variable(identity->task ? scheduler->array_id : scheduler->id);
    identity->user = copy_variable(scheduler->user);
    if (identity->task && strcmp(scheduler->id, scheduler->array_id) != 0)
        identity->own_id = copy_variable(scheduler->id);
}

int sched_count_reruns(void)
{
    const struct scheduler *scheduler = find_scheduler();
    const char *value = scheduler ? look_up(scheduler->reruns) : NULL;
    unsigned long count = value ? strtoul(value, NULL, 10) : 0;

    return count > INT_MAX || (count && !scheduler->counts_reruns) ? INT_MAX : (int)count;
}
