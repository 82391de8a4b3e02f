/* The lists that are followed here change as they are read, and may hold anything. */
#include "runtime/cpython/pythreads.h"

#include <sys/param.h>

#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/reader.h"

#define MAX_STATES 65536 /* of interpreters and threads together */

/* Before 3.11 there is only the pthread_t, and early 3.11 does not update the tid after a fork. */
struct thread *pythreads_owner(const struct inspection *inspection, uint64_t state)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    pid_t tid = layout->minor >= 11 ? (pid_t)pylayout_follow(layout, state, PY_THREAD_TID) : 0;

    return (tid ? reader_thread(inspection, tid) : NULL)
               ?: reader_pthread(inspection, pylayout_follow(layout, state, PY_THREAD_PTHREAD));
}

static void list_threads(const struct inspection *inspection, struct python *python)
{
    const struct pylayout *layout = &python->layout;
    uint64_t interpreter = pylayout_follow(layout, layout->runtime, PY_RUNTIME_INTERPRETERS);

    for (int seen = 0; interpreter && seen < MAX_STATES; seen++) {
        uint64_t state = pylayout_follow(layout, interpreter, PY_INTERPRETER_THREADS);

        for (; state && seen < MAX_STATES; seen++) {
            VEC_PUSH(&python->threads,
                     (struct pythread){ pythreads_owner(inspection, state), state });
            state = pylayout_follow(layout, state, PY_THREAD_NEXT);
        }
        interpreter = pylayout_follow(layout, interpreter, PY_INTERPRETER_NEXT);
    }
    python->has_threads = true;
}

static uint64_t innermost_frame(const struct pylayout *layout, uint64_t state)
{
    if (layout->offsets[PY_THREAD_BASE] && pylayout_follow(layout, state, PY_THREAD_BASE) ==
                                               pylayout_follow(layout, state, PY_THREAD_FRAME))
        return 0;
    return layout->offsets[PY_THREAD_FRAME]
               ? pylayout_follow(layout, state, PY_THREAD_FRAME)
               : pylayout_follow(layout, pylayout_follow(layout, state, PY_THREAD_CFRAME),
                                 PY_CFRAME_FRAME);
}

uint64_t pythreads_state(const struct inspection *inspection, const struct thread *thread)
{
    struct python *python = inspection->state;

    if (!python->has_threads && !python->layout.obstacle)
        list_threads(inspection, python);

    /* A state may have been freed and used again since the list was made. */
    VEC_EACH (known, &python->threads) {
        if (known->thread == thread && innermost_frame(&python->layout, known->state) &&
            pythreads_owner(inspection, known->state) == thread)
            return known->state;
    }
    return 0;
}

void pythreads_list_frames(const struct pylayout *layout, uint64_t state, size_t limit,
                           struct pyframes *frames)
{
    uint64_t frame = innermost_frame(layout, state);

    for (frames->count = 0; frame && frames->count < MIN(limit, PYTHREADS_MAX_FRAMES);
         frame = pylayout_follow(layout, frame, PY_FRAME_PREVIOUS))
        frames->items[frames->count++] = frame;
    frames->truncated = frame != 0;
}

uint64_t pythreads_find_frame(const struct pylayout *layout, const struct pyframes *frames,
                              const char *functions, const char *files)
{
    for (size_t i = 0; i < frames->count; i++) {
        if (pycode_is(layout, frames->items[i], functions, files))
            return frames->items[i];
    }
    return 0;
}

bool pythreads_may_use(const struct inspection *inspection, const char *name)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    struct pyframes frames;

    VEC_EACH (thread, &inspection->process->threads) {
        pythreads_list_frames(layout, pythreads_state(inspection, thread), PYTHREADS_MAX_FRAMES,
                              &frames);
        for (size_t i = 0; i < frames.count; i++) {
            if (pycode_mentions(layout, frames.items[i], name) &&
                !pycode_is(layout, frames.items[i], "*", "*/multiprocessing/*.py"))
                return true;
        }
        if (frames.truncated)
            return true;
    }
    return false;
}

/* wait() has put one waiter on all of its futures, which counts them down. */
static uint64_t find_waiter(const struct pylayout *layout, uint64_t futures)
{
    pyobject_vec all = pyobject_items(layout, futures);
    pyobject_vec waiters =
        pyobject_items(layout, pyobject_attribute(layout, all.count ? *all.items : 0, "_waiters"));
    uint64_t waiter = waiters.count ? waiters.items[waiters.count - 1] : 0;

    VEC_FREE(&all);
    VEC_FREE(&waiters);
    return waiter;
}

uint64_t pythreads_read_backlog(const struct pylayout *layout, const struct pyframes *frames)
{
    static const struct {
        const char *function, *file, *count;
        uint64_t (*find_counter)(const struct pylayout *layout, uint64_t first_argument);
    } drains[] = {
        { "join", "*/queue.py", .count = "unfinished_tasks" },
        { "join", "*/asyncio/queues.py", .count = "_unfinished_tasks" },
        { "wait", "*/multiprocessing/pool.py", .count = "_number_left" },
        { "wait", "*/concurrent/futures/_base.py", "num_pending_calls", find_waiter },
    };
    int64_t items;

    ARRAY_EACH (drain, drains) {
        uint64_t frame = pythreads_find_frame(layout, frames, drain->function, drain->file);
        if (!frame)
            continue;

        uint64_t counter = pycode_local(layout, frame, 0);
        if (drain->find_counter)
            counter = drain->find_counter(layout, counter);
        if (pyobject_integer(layout, pyobject_attribute(layout, counter, drain->count), &items))
            return (uint64_t)MAX(items, 0);
    }
    return 0;
}
