#include "sample/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <sys/param.h>

#define MAX_SHARES 4
#define MIN_SHARE_SIZE 128 /* for fewer threads, a helper costs more than it saves */
#define STACK_SIZE ((size_t)256 * 1024)

struct share {
    struct process *process;
    int tasks;
    enum thoroughness thoroughness;
    bool *found;
    size_t first, end;
    pthread_t helper;
    bool has_helper;
};

static void *sample_share(void *argument)
{
    const struct share *share = argument;

    for (size_t i = share->first; i < share->end; i++)
        share->found[i] =
            thread_sample(share->tasks, &share->process->threads.items[i], share->thoroughness);
    return NULL;
}

/* Threads that share a table of descriptors wait for each other at every open and close. */
static void *help(void *share)
{
    unshare(CLONE_FILES);
    return sample_share(share);
}

/* Someone waits for a single look. A standing watch keeps to one processor, for the job's sake. */
static size_t count_shares(const struct process *process, enum thoroughness thoroughness)
{
    size_t most = MIN(MAX_SHARES, process->threads.count / MIN_SHARE_SIZE);
    cpu_set_t allowed;

    if (thoroughness != READ_ONCE || most < 2 || sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return 1;
    return MIN(most, (size_t)CPU_COUNT(&allowed));
}

void crew_sample(int tasks, struct process *process, enum thoroughness thoroughness, bool *found)
{
    size_t count = count_shares(process, thoroughness), total = process->threads.count;
    struct share shares[MAX_SHARES];
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (size_t i = count; i-- > 0;) {
        struct share *share = &shares[i];

        *share = (struct share){ .process = process,
                                 .tasks = tasks,
                                 .thoroughness = thoroughness,
                                 .first = total * i / count,
                                 .end = total * (i + 1) / count };
        share->found = found;
        share->has_helper = i > 0 && pthread_create(&share->helper, &attributes, help, share) == 0;
        if (!share->has_helper)
            sample_share(share);
    }
    pthread_attr_destroy(&attributes);
    for (size_t i = 0; i < count; i++) {
        if (shares[i].has_helper)
            pthread_join(shares[i].helper, NULL);
    }
}
