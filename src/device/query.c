#include "device/query.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "device/asker.h"
#include "os/subprocess.h"

#define PAUSE (20 * MILLISECOND)

_Static_assert(DEVICE_QUERY_LIMIT > ASKER_LIMIT, "the asker has time to say why it gave up");

static void drop_answer(struct device_query *query)
{
    if (query->answer)
        munmap(query->answer, sizeof *query->answer);
    query->answer = NULL;
}

static void finish(struct device_query *query, const struct asker_answer *answer)
{
    query->readings = query->readings ?: alloc_zeroed(1, sizeof *query->readings);
    *query->readings = answer->readings;
    readings_bound(query->readings);
    query->asked_at = query->began_at;
    query->has_vendor = answer->has_vendor;
    drop_answer(query);
}

static void fail(struct device_query *query, const char *why, const char *detail)
{
    AUTO_FREE struct asker_answer *none = alloc_zeroed(1, sizeof *none);

    snprintf(none->readings.failure, sizeof none->readings.failure, "%s%s", why, detail);
    none->has_vendor = true;
    finish(query, none);
}

static void reap(struct device_query *query)
{
    if (query->asker && subprocess_reap(query->asker, NULL, 0))
        query->asker = 0;
}

void device_query_start(struct device_query *query)
{
    if (query->answer || (query->wait_limit && query->readings))
        return;
    reap(query);
    query->began_at = duration_now();

    /* The earlier failure stands. An asker that did not fail is just about to exit. */
    if (query->asker) {
        if (query->readings && *query->readings->failure) {
            query->readings->gpu_count = query->readings->user_count = 0;
            query->asked_at = query->began_at;
        }
        return;
    }

    void *shared = mmap(NULL, sizeof *query->answer, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : subprocess_fork();
    if (child == 0)
        asker_main(shared);
    query->answer = shared == MAP_FAILED ? NULL : shared;
    query->asker = child < 0 ? 0 : child;
    if (child < 0)
        fail(query, "the query could not be started: ", strerror(errno));
}

void device_query_poll(struct device_query *query)
{
    duration limit = query->wait_limit ?: DEVICE_QUERY_LIMIT;

    reap(query);
    if (!query->answer)
        return;
    if (query->answer->is_complete) {
        finish(query, query->answer);
    } else if (!query->asker) {
        fail(query, "the query was killed", "");
    } else if (duration_now() - query->began_at >= limit) {
        kill(query->asker, SIGKILL);
        fail(query, "there was no answer within ", duration_format(limit).text);
    }
}

void device_query_wait(struct device_query *query)
{
    const struct timespec pause = duration_to_timespec(PAUSE);

    for (device_query_poll(query); query->answer; device_query_poll(query))
        nanosleep(&pause, NULL);
}

bool device_query_is_pending(const struct device_query *query)
{
    return query && query->answer;
}

void device_query_clear(struct device_query *query)
{
    if (query->asker && kill(query->asker, SIGKILL) == 0)
        subprocess_abandon(query->asker);
    drop_answer(query);
    free(query->readings);
    *query = (struct device_query){ 0 };
}
