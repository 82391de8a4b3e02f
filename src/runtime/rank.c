#include "runtime/rank.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

static const struct rank_variables usual[] = {
    { "OMPI_COMM_WORLD_RANK=", "OMPI_COMM_WORLD_SIZE=" },
    { "PMI_RANK=", "PMI_SIZE=" },
    { "SLURM_PROCID=", "SLURM_STEP_NUM_TASKS=" },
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
