#include "sched/sched.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

/* Grid Engine's hooks have the job's environment, which could name anyone's Slurm job. */
const struct scheduler *const sched_table[] = {
    &gridengine_scheduler, &slurm_scheduler,    &pbs_scheduler,
    &lsf_scheduler,        &htcondor_scheduler, NULL,
};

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

/* The caller's environment, as it is now. */
static struct variables copy_environment(void)
{
    struct variables variables = { 0 };
    FILE *out = alloc_checked(open_memstream(&variables.text, &variables.size));

    for (char **variable = environ; variable && *variable; variable++)
        fprintf(out, "%s%c", *variable, '\0');
    fclose(out);
    return variables;
}

/* PBS adds an array's index and its server's name. */
static char *copy_id(const char *id)
{
    return id ? alloc_format("%.*s", (int)strcspn(id, "[."), id) : NULL;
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
static const struct scheduler *find_scheduler(const struct variables *variables)
{
    const struct scheduler *found = NULL;

    for (const struct scheduler *const *row = sched_table; *row; row++) {
        if (variables_find(variables, &(*row)->env, (*row)->env.mark) &&
            (!found || generations_below((*row)->daemon) < generations_below(found->daemon)))
            found = *row;
    }
    return found;
}

/* Unless a job asks for a total, its nodes are taken to have as many each. */
static int count_gpus(const struct variables *all, const struct job_variables *names, int nodes)
{
    const char *total = variables_find(all, names, names->gpus);
    int64_t here = text_count(variables_find(all, names, names->node_gpus));

    if (total && (nodes > 1 || !here))
        return text_count(strchr(total, ':') ? strrchr(total, ':') + 1 : total);
    return (int)MIN(here * MAX(nodes, 1), INT_MAX);
}

void sched_identify(struct job_identity *identity)
{
    AUTO(variables_clear) struct variables all = copy_environment();
    const struct scheduler *scheduler = find_scheduler(&all);

    if (!scheduler)
        return;

    const struct job_variables *names = &scheduler->env;
    variables_follow_file(&all, names);

    const char *id = variables_find(&all, names, names->id);
    const char *task = variables_find(&all, names, names->task);
    identity->scheduler = alloc_string(scheduler->name);
    identity->id = copy_id(task ? variables_find(&all, names, names->array_id) : id);
    identity->task = alloc_string_or_null(task);
    identity->user = alloc_string_or_null(variables_find(&all, names, names->user));
    identity->name = alloc_string_or_null(variables_find(&all, names, names->name));
    identity->queue = alloc_string_or_null(variables_find(&all, names, names->queue));
    identity->account = alloc_string_or_null(variables_find(&all, names, names->account));
    identity->cpus = text_count(variables_find(&all, names, names->cpus));
    identity->nodes = text_count(variables_find(&all, names, names->nodes));
    identity->gpus = count_gpus(&all, names, identity->nodes);
    if (task && sched_names_tasks_in_environment(scheduler))
        identity->own_id = alloc_string_or_null(id);
}

int sched_count_reruns(void)
{
    AUTO(variables_clear) struct variables all = copy_environment();
    const struct scheduler *scheduler = find_scheduler(&all);
    int count =
        scheduler ? text_count(variables_find(&all, &scheduler->env, scheduler->env.reruns)) : 0;

    return count && !scheduler->counts_reruns ? INT_MAX : count;
}
