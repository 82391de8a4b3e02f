/*
 * A loop is found by its thread's frames. Whatever could wake a task goes through that thread's
 * wait, which the kernel shows, so a loop or a task that cannot be read hides no way out.
 */
#include "runtime/cpython/asyncio.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pytask.h"
#include "runtime/reader.h"
#include "sample/clock.h"
#include "wait/waiter.h"

#define LOOP_FILE "*/asyncio/base_events.py"
#define TASKS_FILE "*/asyncio/tasks.py"
#define EXECUTOR_CALL "run_in_executor"
#define MAX_TIMERS 4096

struct sleeper {
    uint64_t future, task;
    duration delay;
};

struct loop {
    const struct inspection *inspection;
    const struct pylayout *layout;
    const struct thread *thread;
    struct pyframes frames; /* of that thread */
    uint64_t object;
    VEC(struct sleeper) sleepers;
};

/* The coroutines of the library that await a plain future on behalf of tasks. */
static const struct {
    const char *functions, *files;
    const char *attribute; /* of the first argument, or NULL for that itself: the tasks */
} combinators[] = {
    { "_wait|wait_for", TASKS_FILE, NULL },
    { "__aexit__|_aexit", "*/asyncio/taskgroups.py", "_tasks" },
};

/* False if it is no number, or so long as to mean for ever. */
static bool read_seconds(const struct pylayout *layout, uint64_t object, duration since,
                         duration *length)
{
    double seconds;

    if (!pyobject_number(layout, object, &seconds) ||
        !(seconds >= 0 && seconds * SECOND < (double)(since + ENDLESS_WAIT)))
        return false;
    *length = MAX((duration)(seconds * SECOND) - since, 0);
    return true;
}

static void await_tasks(const struct loop *loop, uint64_t awaited, struct wait *wait)
{
    AUTO_VEC pyobject_vec objects = pyobject_items(loop->layout, awaited);

    VEC_PUSH(&objects, awaited);
    for (size_t i = 0; i < objects.count && wait->holders.count < STACK_MAX_FRAMES; i++) {
        if (!wait->call && pytask_is_executor_future(loop->layout, objects.items[i]))
            wait->call = alloc_string(EXECUTOR_CALL);
        if (!pytask_read(loop->layout, objects.items[i]).coroutine)
            continue;
        wait->kind = WAIT_JOIN;
        wait_add_holder(wait, (struct holder){ HOLDER_TASK, loop->inspection->process->pid,
                                               .task = objects.items[i] });
    }
}

static void read_wait(struct loop *loop, struct task *task, uint64_t future, uint64_t frame)
{
    const struct pylayout *layout = loop->layout;
    uint64_t argument = pycode_local(layout, frame, 0);
    struct wait *wait = &task->wait;
    struct sleeper sleeper = { future, task->id, 0 };

    *wait = (struct wait){ .kind = WAIT_COND, .reach = REACH_JOB };
    await_tasks(loop, future, wait);
    if (wait->holders.count > 0)
        return;

    if (pyobject_is(layout, future, "_GatheringFuture"))
        await_tasks(loop, pyobject_attribute(layout, future, "_children"), wait);
    ARRAY_EACH (row, combinators) {
        if (pycode_is(layout, frame, row->functions, row->files))
            await_tasks(loop,
                        row->attribute ? pyobject_attribute(layout, argument, row->attribute)
                                       : argument,
                        wait);
    }
    if (pycode_is(layout, frame, "sleep", TASKS_FILE)) {
        wait->kind = WAIT_SLEEP;
        if (read_seconds(layout, argument, 0, &sleeper.delay))
            VEC_PUSH(&loop->sleepers, sleeper);
    }
    wait_add_holder(wait, (struct holder){ HOLDER_SHARER, .id = loop->inspection->process->pid });
}

static const struct stack *describe(const struct pylayout *layout, const struct pyframes *addresses)
{
    struct frame frames[STACK_MAX_FRAMES];
    struct stack stack = { frames, 0, !addresses->truncated, addresses->truncated };

    for (size_t i = 0; i < addresses->count; i++)
        stack.count += pycode_describe(layout, addresses->items[i], &frames[stack.count]);
    return catalog_stack(layout->catalog, &stack);
}

static void name_task(const struct pylayout *layout, uint64_t name, struct task *task)
{
    int64_t number;

    if (pyobject_integer(layout, name, &number))
        snprintf(task->name, sizeof task->name, "task Task-%" PRId64, number);
    else
        snprintf(task->name, sizeof task->name, "task %s", pyobject_string(layout, name) ?: "?");
}

static bool is_running(const struct loop *loop, const struct pytask *object)
{
    uint64_t frame = pytask_frame(loop->layout, object->coroutine);

    for (size_t i = 0; i < loop->frames.count; i++) {
        if (loop->frames.items[i] == frame)
            return true;
    }
    return false;
}

static void read_task(struct loop *loop, struct task *task, const struct pytask *object)
{
    struct pyframes frames;

    name_task(loop->layout, object->name, task);
    if (is_running(loop, object)) {
        task->thread = loop->thread->tid;
        return;
    }

    pytask_list_frames(loop->layout, object, &frames);
    if (loop->inspection->is_shown)
        task->stack = describe(loop->layout, &frames);

    /* The next future may well get the same address, so the variables count too. */
    task->wait_mark = object->future;
    for (size_t i = 0; object->future && i < frames.count; i++)
        task->wait_mark = pycode_mark_values(loop->layout, frames.items[i], task->wait_mark);
    if (object->future && frames.count > 0)
        read_wait(loop, task, object->future, frames.items[0]);
    else
        reader_set_owner(&task->wait, WAIT_MUTEX,
                         (struct holder){ HOLDER_THREAD, .id = loop->thread->tid }, "event loop");
    task->wait.backlog = pythreads_read_backlog(loop->layout, &frames);
}

static void read_tasks(struct loop *loop, uint64_t state, task_vec *tasks)
{
    const struct pylayout *layout = loop->layout;
    AUTO_VEC pyobject_vec objects = pytask_list(layout, loop->object, state);
    uint64_t runner = pythreads_find_frame(layout, &loop->frames, "run_until_complete", LOOP_FILE);
    bool is_main_thread = loop->thread->tid == loop->inspection->process->pid;
    uint64_t main_task = is_main_thread ? pycode_local(layout, runner, 1) : 0;

    VEC_EACH (address, &objects) {
        struct pytask object = pytask_read(layout, *address);
        struct task task = { .id = *address, .is_main = *address == main_task };

        if (object.coroutine)
            read_task(loop, VEC_PUSH(tasks, task), &object);
    }
}

static const struct sleeper *find_sleeper(const struct loop *loop, uint64_t handle)
{
    AUTO_VEC pyobject_vec arguments =
        pyobject_items(loop->layout, pyobject_attribute(loop->layout, handle, "_args"));
    uint64_t future = arguments.count > 0 ? arguments.items[0] : 0;

    VEC_EACH (sleeper, &loop->sleepers) {
        if (sleeper->future == future)
            return sleeper;
    }
    return NULL;
}

/*
 * Each timer fires once, and a heartbeat sets a new one each time. One that is shorter than the
 * patience matters only if it has been set again and again, so it is taken for periodic.
 */
static void read_timers(const struct loop *loop, timer_vec *timers)
{
    const struct pylayout *layout = loop->layout;
    AUTO_VEC pyobject_vec handles =
        pyobject_items(layout, pyobject_attribute(layout, loop->object, "_scheduled"));
    duration now = clock_read(layout->target, CLOCK_MONOTONIC);

    for (size_t i = 0; i < handles.count && i < MAX_TIMERS; i++) {
        uint64_t handle = handles.items[i];
        struct timer timer = { 0 };

        if (pyobject_is_true(layout, pyobject_attribute(layout, handle, "_cancelled")) ||
            !read_seconds(layout, pyobject_attribute(layout, handle, "_when"), now, &timer.due))
            continue;

        const struct sleeper *sleeper = find_sleeper(loop, handle);
        duration length = MAX(sleeper ? sleeper->delay : timer.due, MILLISECOND);
        timer.wakes = sleeper ? sleeper->task : 0;
        timer.period = length < loop->inspection->snapshot->history.patience ? length : 0;
        VEC_PUSH(timers, timer);
    }
}

static void read_thread(const struct inspection *inspection, const struct thread *thread)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    struct loop loop = { .inspection = inspection, .layout = layout, .thread = thread };
    uint64_t state = pythreads_state(inspection, thread);

    pythreads_list_frames(layout, state, PYTHREADS_MAX_FRAMES, &loop.frames);

    uint64_t turn = pythreads_find_frame(layout, &loop.frames, "_run_once", LOOP_FILE);
    if (!(loop.object = pycode_local(layout, turn, 0)))
        return;
    read_tasks(&loop, state, &inspection->process->tasks);

    /* No timer can fire while a task or a callback blocks the loop. */
    if (loop.frames.count > 1 && loop.frames.items[1] == turn &&
        pycode_is(layout, loop.frames.items[0], "select", "*"))
        read_timers(&loop, &inspection->process->timers);
    VEC_FREE(&loop.sleepers);
}

bool asyncio_read(const struct inspection *inspection)
{
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread->wait.kind == WAIT_POLL || (inspection->is_shown && thread_is_live(thread)))
            read_thread(inspection, thread);
    }
    return true;
}
