#include "runtime/cpython/pools.h"

#include "base/alloc.h"
#include "model/noted.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/lost_child.h"

#define POOL "*/multiprocessing/pool.py"

/* The first argument of the thread's innermost such call, or 0. */
static uint64_t find_argument(const struct inspection *inspection, const struct pylayout *layout,
                              const struct thread *thread, const char *functions, const char *files)
{
    struct pyframes frames;

    pythreads_list_frames(layout, pythreads_state(inspection, thread), PYTHREADS_MAX_FRAMES,
                          &frames);
    return pycode_local(layout, pythreads_find_frame(layout, &frames, functions, files), 0);
}

static int64_t read_integer(const struct pylayout *layout, uint64_t object, const char *name)
{
    int64_t value;

    return pyobject_integer(layout, pyobject_attribute(layout, object, name), &value) ? value : 0;
}

/* Where a multiprocessing.util.Finalize comes among those of its process; or -1. */
static int64_t read_serial(const struct pylayout *layout, uint64_t finalizer)
{
    AUTO_VEC pyobject_vec key =
        pyobject_items(layout, pyobject_attribute(layout, finalizer, "_key"));
    int64_t serial;

    return key.count == 2 && pyobject_integer(layout, key.items[1], &serial) ? serial : -1;
}

/*
 * A pool keeps nothing of a worker that died. But it makes its own finalizer after those of its
 * first workers, so a worker with a later one has taken another's place.
 */
static bool has_replaced_worker(const struct pylayout *layout, uint64_t pool)
{
    int64_t own = read_serial(layout, pyobject_attribute(layout, pool, "_terminate"));
    AUTO_VEC pyobject_vec workers =
        pyobject_items(layout, pyobject_attribute(layout, pool, "_pool"));
    bool is_found = false;

    VEC_EACH (worker, &workers) {
        uint64_t popen = pyobject_attribute(layout, *worker, "_popen");

        is_found |= read_serial(layout, pyobject_attribute(layout, popen, "finalizer")) > own;
    }
    return is_found && own >= 0;
}

static void find_lost_worker(const struct inspection *inspection, const struct pylayout *layout,
                             const struct thread *client)
{
    uint64_t self = find_argument(inspection, layout, client, "wait|next|join", POOL);
    uint64_t pool =
        pyobject_is(layout, self, "Pool") ? self : pyobject_attribute(layout, self, "_pool");

    /* Workers that retire after so many tasks are replaced too. */
    if (pyobject_is(layout, pyobject_attribute(layout, pool, "_maxtasksperchild"), "NoneType") &&
        has_replaced_worker(layout, pool))
        lost_child_note(inspection, 0, 0);
}

/* A thread of a ThreadPoolExecutor or of a ThreadPool. */
struct member {
    struct thread *thread;
    uint64_t queue;   /* from which it takes its tasks; 0 if it is no such thread */
    int64_t capacity; /* an executor starts threads as they are needed, up to this many */
};

static struct member find_member(const struct inspection *inspection, const struct pylayout *layout,
                                 struct thread *thread)
{
    uint64_t reference =
        find_argument(inspection, layout, thread, "_worker", "*/concurrent/futures/thread.py");
    uint64_t executor = pystruct_member(layout, reference, OBJECT_WRAPPED);
    uint64_t queue = executor ? pyobject_attribute(layout, executor, "_work_queue")
                              : find_argument(inspection, layout, thread, "worker", POOL);

    return (struct member){
        .thread = thread,
        .queue = pyobject_is(layout, queue, "_queue.SimpleQueue") ? queue : 0,
        .capacity = read_integer(layout, executor, "_max_workers"),
    };
}

/* A SimpleQueue is a list and a position in it until 3.12, and then a ring buffer. */
static bool has_items(const struct pylayout *layout, uint64_t queue)
{
    enum {
        LIST = 32,
        POSITION = 40,
        RING_COUNT = 56,
    };

    if (layout->minor >= 13)
        return pystruct_member(layout, queue, RING_COUNT) > 0;
    return pystruct_member(layout, pystruct_member(layout, queue, LIST), OBJECT_SIZE) >
           pystruct_member(layout, queue, POSITION);
}

static bool awaits_result(const struct thread *thread)
{
    return thread_awaits_result(thread) && thread->wait.deadline == DEADLINE_NONE &&
           thread->wait.kind != WAIT_NONE && thread->wait.kind != WAIT_JOIN;
}

static int compare_queues(const void *a, const void *b)
{
    return COMPARE(((const struct member *)a)->queue, ((const struct member *)b)->queue);
}

static void check_pool(const struct pylayout *layout, const struct member *members, size_t count)
{
    bool is_full = (int64_t)count >= members->capacity && has_items(layout, members->queue);

    for (size_t i = 0; i < count; i++)
        is_full &= awaits_result(members[i].thread);
    for (size_t i = 0; is_full && i < count; i++)
        members[i].thread->wait.origin = ORIGIN_FULL_POOL;
}

static void find_full_pools(const struct inspection *inspection, const struct pylayout *layout)
{
    AUTO_VEC VEC(struct member) all = { 0 };

    VEC_EACH (thread, &inspection->process->threads) {
        struct member member = find_member(inspection, layout, thread);

        if (member.queue)
            VEC_PUSH(&all, member);
    }
    VEC_SORT(&all, compare_queues);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.items[end].queue == all.items[first].queue)
            end++;
        check_pool(layout, &all.items[first], end - first);
    }
}

void pools_classify(const struct inspection *inspection)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    bool has_client = false;

    VEC_EACH (thread, &inspection->process->threads) {
        if (thread_awaits_result(thread))
            find_lost_worker(inspection, layout, thread);
        has_client |= awaits_result(thread);
    }
    if (has_client)
        find_full_pools(inspection, layout);
}
