#include "runtime/rank.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

const struct rank_variables rank_torchrun_variables = { "RANK=", "WORLD_SIZE=",
                                                        "LOCAL_WORLD_SIZE=" };

static const struct rank_variables usual[] = {
    { "OMPI_COMM_WORLD_RANK=", "OMPI_COMM_WORLD_SIZE=", "OMPI_COMM_WORLD_LOCAL_SIZE=" },
    { "PMI_RANK=", "PMI_SIZE=", "MPI_LOCALNRANKS=" },
    { "SLURM_PROCID=", "SLURM_STEP_NUM_TASKS=", "SLURM_STEP_TASKS_PER_NODE=" },
};

static int find_number(const char *environment, size_t length, const char *name)
{
    for (const char *entry = environment; entry < environment + length;
         entry += strlen(entry) + 1) {
        if (text_starts_with(entry, name))
            return (int)MIN(strtoul(entry + strlen(name), NULL, 10), INT32_MAX);
    }
    return NO_RANK;
}

void rank_read(const struct inspection *inspection, const struct rank_variables *names)
{
    struct process *process = inspection->process;
    size_t length = 0;

    if (process->rank != NO_RANK)
        return;

    AUTO_FREE char *environment =
        proc_slurp(AT_FDCWD, &length, "/proc/%d/environ", inspection->target->tid);
    if (environment) {
        process->rank = find_number(environment, length, names->rank);
        process->world_size = MAX(0, find_number(environment, length, names->size));
    }
}

void rank_read_usual(const struct inspection *inspection)
{
    ARRAY_EACH (names, usual)
        rank_read(inspection, names);
}

bool rank_sees_all(const struct inspection *inspection)
{
    int ranks = 0;

    VEC_EACH (process, &inspection->snapshot->processes)
        ranks += process->rank != NO_RANK && process->world_size == inspection->process->world_size;
    return inspection->process->world_size > 0 && ranks >= inspection->process->world_size;
}

struct launch {
    const struct rank_variables *names; /* NULL if no launcher has started the process */
    int size, local_size;
};

/* srun may start torchrun, but not the reverse. */
static struct launch read_launch(pid_t tid)
{
    size_t length = 0;
    AUTO_FREE char *environment = proc_slurp(AT_FDCWD, &length, "/proc/%d/environ", tid);

    for (size_t i = 0; environment && i <= ARRAY_COUNT(usual); i++) {
        const struct rank_variables *names = i ? &usual[i - 1] : &rank_torchrun_variables;
        int size = find_number(environment, length, names->size);

        if (size > 0)
            return (struct launch){ names, size,
                                    find_number(environment, length, names->local_size) };
    }
    return (struct launch){ 0 };
}

/* If the job's first process is a rank too, the others may each be a job of their own. */
bool rank_were_all_started_here(const struct inspection *inspection)
{
    const struct launch own = read_launch(inspection->target->tid);

    return own.names && own.local_size >= MAX(own.size, inspection->process->world_size) &&
           (own.size == 1 || read_launch(inspection->job->root).names != own.names);
}

bool rank_has_remote_peers(const struct inspection *inspection)
{
    const struct launch own = read_launch(inspection->target->tid);

    return own.local_size < own.size && own.size > 1;
}
