#include "sched/sched.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

/* Grid Engine's hooks have the job's environment, which could name anyone's Slurm job. */
const struct scheduler *const sched_table[] = { &gridengine_scheduler, &slurm_scheduler, NULL };

const struct scheduler *sched_find(const char *name)
{
    for (const struct scheduler *const *row = sched_table; name && *row; row++) {
        if (strcmp((*row)->name, name) == 0)
            return *row;
    }
    return NULL;
}

bool sched_names_tasks_in_environment(const struct scheduler *scheduler)
{
    return scheduler && strcmp(scheduler->env.id, scheduler->env.array_id) != 0;
}

bool sched_is_proxy(const char *name)
{
    for (const struct scheduler *const *row = sched_table; *row; row++) {
        if (text_matches(name, (*row)->proxies))
            return true;
    }
    return false;
}

bool sched_is_rerun_status(int status)
{
    for (const struct scheduler *const *row = sched_table; *row; row++) {
        if (status && status == (*row)->rerun_status)
            return true;
    }
    return false;
}

static const char *look_up(const struct scheduler *scheduler, const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;

    return value && *value && !text_matches(value, scheduler->no_value) ? value : NULL;
}

static int look_up_number(const struct scheduler *scheduler, const char *variable)
{
    unsigned long number = strtoul(look_up(scheduler, variable) ?: "", NULL, 10);

    return number > INT_MAX ? INT_MAX : (int)number;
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

    for (const struct scheduler *const *row = sched_table; *row; row++) {
        if (look_up(*row, (*row)->env.mark) &&
            (!found || generations_below((*row)->daemon) < generations_below(found->daemon)))
            found = *row;
    }
    return found;
}

void sched_identify(struct job_identity *identity)
{
    const struct scheduler *scheduler = find_scheduler();

    if (!scheduler)
        return;

    const char *id = look_up(scheduler, scheduler->env.id);
    const char *task = look_up(scheduler, scheduler->env.task);
    identity->scheduler = alloc_string(scheduler->name);
    identity->id = alloc_string_or_null(task ? look_up(scheduler, scheduler->env.array_id) : id);
    identity->task = alloc_string_or_null(task);
    identity->user = alloc_string_or_null(look_up(scheduler, scheduler->env.user));
    identity->name = alloc_string_or_null(look_up(scheduler, scheduler->env.name));
    identity->queue = alloc_string_or_null(look_up(scheduler, scheduler->env.queue));
    identity->account = alloc_string_or_null(look_up(scheduler, scheduler->env.account));
    identity->cpus = look_up_number(scheduler, scheduler->env.cpus);
    identity->nodes = look_up_number(scheduler, scheduler->env.nodes);
    if (task && sched_names_tasks_in_environment(scheduler))
        identity->own_id = alloc_string_or_null(id);
}

int sched_count_reruns(void)
{
    const struct scheduler *scheduler = find_scheduler();
    int count = scheduler ? look_up_number(scheduler, scheduler->env.reruns) : 0;

    return count && !scheduler->counts_reruns ? INT_MAX : count;
}
