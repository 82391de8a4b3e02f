#include "sample/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <sys/param.h>

#define MAX_SLICES 4
#define MIN_SLICE_SIZE 128 /* for fewer threads, one more reader costs more than it saves */
#define STACK_SIZE ((size_t)256 * 1024)

struct slice {
    struct process *process;
    int tasks;
    enum thoroughness thoroughness;
    bool *found;
    size_t first, end;
    pthread_t thread;
    bool has_thread;
};

static void *sample_slice(void *argument)
{
    const struct slice *slice = argument;

    for (size_t i = slice->first; i < slice->end; i++)
        slice->found[i] =
            thread_sample(slice->tasks, &slice->process->threads.items[i], slice->thoroughness);
    return NULL;
}

/* Threads that share a table of descriptors wait for each other at every open and close. */
static void *run_thread(void *slice)
{
    unshare(CLONE_FILES);
    return sample_slice(slice);
}

/* A user waits for a single look. A continuous watch leaves the other CPUs to the job. */
static size_t count_slices(const struct process *process, enum thoroughness thoroughness)
{
    size_t most = MIN(MAX_SLICES, process->threads.count / MIN_SLICE_SIZE);
    cpu_set_t allowed;

    if (thoroughness != READ_ONCE || most < 2 || sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return 1;
    return MIN(most, (size_t)CPU_COUNT(&allowed));
}

void parallel_sample(int tasks, struct process *process, enum thoroughness thoroughness,
                     bool *found)
{
    size_t count = count_slices(process, thoroughness), total = process->threads.count;
    struct slice slices[MAX_SLICES];
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (size_t i = count; i-- > 0;) {
        struct slice *slice = &slices[i];

        *slice = (struct slice){ .process = process,
                                 .tasks = tasks,
                                 .thoroughness = thoroughness,
                                 .first = total * i / count,
                                 .end = total * (i + 1) / count };
        slice->found = found;
        slice->has_thread =
            i > 0 && pthread_create(&slice->thread, &attributes, run_thread, slice) == 0;
        if (!slice->has_thread)
            sample_slice(slice);
    }
    pthread_attr_destroy(&attributes);
    for (size_t i = 0; i < count; i++) {
        if (slices[i].has_thread)
            pthread_join(slices[i].thread, NULL);
    }
}
