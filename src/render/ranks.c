#include "render/ranks.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/mpi.h"
#include "render/describe.h"

static const struct thread *find_thread(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->wait.kind == WAIT_MPI)
            return thread;
    }
    return process_thread(process, process->pid);
}

static size_t count_mpi_frames(const struct stack *stack)
{
    size_t count = stack ? stack->count : 0;

    while (count > 0 && !text_matches(frame_module_name(&stack->frames[count - 1]), MPI_LIBRARIES))
        count--;
    return count;
}

static char *describe_activity(const struct thread *thread)
{
    if (thread->wait.kind == WAIT_MPI)
        return alloc_format("in %s", thread->wait.call ?: "MPI");
    if (thread->wait.kind == WAIT_NONE)
        return alloc_format("%s, outside MPI", thread_state_names.items[thread->state]);
    return alloc_format("outside MPI, and %s", wait_phrase(thread->wait.kind));
}

void mpi_job_add(struct mpi_job *job, const struct snapshot *snapshot, struct catalog *catalog)
{
    size_t before = job->ranks.count;

    job->id = job->id ?: describe_job_id(&snapshot->job);
    VEC_EACH (process, &snapshot->processes) {
        const struct thread *thread = find_thread(process);

        if (!thread || process->rank < 0 || process->rank >= process->world_size)
            continue;

        AUTO_FREE char *activity = describe_activity(thread);
        bool is_in_mpi = thread->wait.kind == WAIT_MPI;
        job->world_size = job->world_size ?: process->world_size;
        VEC_PUSH(&job->ranks,
                 { process->rank, duration_from_timespec(snapshot->time),
                   catalog_string(catalog, snapshot->host), catalog_string(catalog, activity),
                   catalog_import(catalog, thread->stack),
                   is_in_mpi ? count_mpi_frames(thread->stack) : 0, is_in_mpi });
    }
    job->most_in_one = MAX(job->most_in_one, job->ranks.count - before);
}

/* The latest of each comes first. */
static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return COMPARE(a->number, b->number) ?: COMPARE(b->seen_at, a->seen_at);
}

bool mpi_job_conclude(struct mpi_job *job, struct catalog *catalog)
{
    size_t count = 0;

    VEC_SORT(&job->ranks, compare_ranks);
    VEC_EACH (rank, &job->ranks) {
        if (rank > job->ranks.items && rank[-1].number == rank->number)
            continue;
        count++;
        labels_add(&job->hosts, rank->host);
        tree_add(&job->tree, catalog,
                 &(struct tree_path){ NULL, rank->stack, rank->mpi_frames, rank->activity, 1,
                                      rank->number, !rank->is_in_mpi });
    }
    tree_sort(&job->tree);
    return count > job->most_in_one;
}

void mpi_job_clear(struct mpi_job *job)
{
    free(job->key);
    free(job->id);
    VEC_FREE(&job->ranks);
    labels_clear(&job->hosts);
    tree_clear(&job->tree);
}
