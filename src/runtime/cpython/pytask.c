#include "runtime/cpython/pytask.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pystruct.h"

#define TASK_TYPE "_asyncio.Task"
#define COROUTINE_TYPES "coroutine|generator|async_generator"
#define WRAPPER_TYPES "coroutine_wrapper|async_generator_asend|async_generator_athrow"
#define MAX_TASKS 4096

enum {
    TASK_LOOP = 16,
    FUTURE_FIRST_CALLBACK = 24,
    FUNCTION_NAME = 32,
    OLD_FUNCTION_NAME = 64, /* before 3.10 */

    /* The coroutine has moved even within a version. The future precedes it; the name follows. */
    TASK_FIRST_COROUTINE = 120,
    TASK_LAST_COROUTINE = 168,

    TASK_LINK = 152,       /* since 3.14 */
    STATE_SEARCHED = 2048, /* for the running loop, shortly before the head of those links */

    GENERATOR_CLEARED = 5, /* since 3.15; before, any state above 0 is an end */
};

static void keep_if_of(const struct pylayout *layout, uint64_t loop, uint64_t task,
                       pyobject_vec *tasks)
{
    if (tasks->count < MAX_TASKS && pystruct_member(layout, task, TASK_LOOP) == loop &&
        pyobject_is(layout, task, TASK_TYPE))
        VEC_PUSH(tasks, task);
}

static void list_linked(const struct pylayout *layout, uint64_t loop, uint64_t state,
                        pyobject_vec *tasks)
{
    uint64_t offset = 0;

    while (offset < STATE_SEARCHED && pystruct_word(layout, state, offset) != loop)
        offset += WORD;

    uint64_t head = state + offset + (layout->minor >= 15 ? 3 : 2) * WORD;
    uint64_t link = offset < STATE_SEARCHED ? pystruct_word(layout, head, 0) : 0;
    for (int i = 0; link && link != head && i < MAX_TASKS; i++) {
        keep_if_of(layout, loop, link - pystruct_at(layout, 0, TASK_LINK), tasks);
        link = pystruct_word(layout, link, 0);
    }
}

static void list_weak_set(const struct pylayout *layout, uint64_t loop, pyobject_vec *tasks)
{
    uint64_t set = pyobject_attribute(layout, pyobject_module(layout, "asyncio.tasks"),
                                      layout->minor >= 12 ? "_scheduled_tasks" : "_all_tasks");
    AUTO_VEC pyobject_vec references =
        pyobject_items(layout, pyobject_attribute(layout, set, "data"));

    for (size_t i = 0; i < references.count && i < MAX_TASKS; i++)
        keep_if_of(layout, loop, pystruct_member(layout, references.items[i], OBJECT_WRAPPED),
                   tasks);
}

pyobject_vec pytask_list(const struct pylayout *layout, uint64_t loop, uint64_t state)
{
    pyobject_vec tasks = { 0 };

    if (layout->minor >= 14)
        list_linked(layout, loop, state, &tasks);
    else
        list_weak_set(layout, loop, &tasks);
    return tasks;
}

uint64_t pytask_frame(const struct pylayout *layout, uint64_t coroutine)
{
    if (!pyobject_is(layout, coroutine, COROUTINE_TYPES))
        return 0;
    if (layout->minor < 11)
        return pylayout_follow(layout, coroutine, PY_GENERATOR_FRAME);

    int8_t state = (int8_t)pylayout_follow(layout, coroutine, PY_GENERATOR_STATE);
    bool has_ended = layout->minor >= 15 ? state == GENERATOR_CLEARED : state > 0;
    return has_ended ? 0 : coroutine + layout->offsets[PY_GENERATOR_FRAME];
}

struct pytask pytask_read(const struct pylayout *layout, uint64_t object)
{
    bool is_task = pyobject_is(layout, object, TASK_TYPE);

    for (uint64_t at = TASK_FIRST_COROUTINE; is_task && at <= TASK_LAST_COROUTINE; at += WORD) {
        uint64_t word = pystruct_member(layout, object, at);

        if (pyobject_is(layout, word, COROUTINE_TYPES))
            return (struct pytask){
                .coroutine = pytask_frame(layout, word) ? word : 0,
                .future = pystruct_member(layout, object, at - WORD),
                .name = pystruct_member(layout, object, at + WORD),
            };
    }
    return (struct pytask){ 0 };
}

/* asyncio gives such a future this callback, to pass a cancellation on to the executor. */
bool pytask_is_executor_future(const struct pylayout *layout, uint64_t object)
{
    uint64_t callback = pystruct_member(layout, object, FUTURE_FIRST_CALLBACK);

    if (!pyobject_is(layout, object, "_asyncio.Future") ||
        !pyobject_is(layout, callback, "function"))
        return false;

    uint64_t name =
        pystruct_member(layout, callback, layout->minor >= 10 ? FUNCTION_NAME : OLD_FUNCTION_NAME);
    return text_matches(pyobject_string(layout, name), "_call_check_cancel");
}

void pytask_list_frames(const struct pylayout *layout, const struct pytask *task,
                        struct pyframes *frames)
{
    uint64_t outermost_first[STACK_MAX_FRAMES];
    uint64_t frame = pytask_frame(layout, task->coroutine);
    size_t count = 0;

    /* One that has not started awaits nothing, and the top of its stack is a variable. */
    while (frame && count < ARRAY_COUNT(outermost_first)) {
        uint64_t awaited = task->future ? pycode_awaited(layout, frame) : 0;

        outermost_first[count++] = frame;
        if (pyobject_is(layout, awaited, WRAPPER_TYPES))
            awaited = pystruct_member(layout, awaited, OBJECT_WRAPPED);
        frame = pytask_frame(layout, awaited);
    }
    frames->truncated = frame != 0;
    for (frames->count = 0; count > 0;)
        frames->items[frames->count++] = outermost_first[--count];
}
