/* CPython. It has no threads of its own. */
#include "base/text.h"
#include "runtime/cpython/asyncio.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/gil.h"
#include "runtime/cpython/handlers.h"
#include "runtime/cpython/pools.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/cpython/threading.h"
#include "runtime/cpython/variables.h"
#include "runtime/reader.h"

#define PROGRAMS "python|python[23]*|platform-python*"
#define LIBRARIES "libpython[23]*"

static bool open_python(const struct inspection *inspection)
{
    struct python *python = inspection->state;

    pylayout_read(&python->layout, inspection->code);
    return true;
}

static void close_python(void *state)
{
    struct python *python = state;

    VEC_FREE(&python->threads);
    VEC_FREE(&python->timers);
}

/* The interpreter and the C modules of its standard library may have debug information. */
static const struct stack *mark_interpreter(struct catalog *catalog, const struct stack *stack)
{
    struct frame frames[STACK_MAX_FRAMES];

    for (size_t i = 0; i < stack->count; i++) {
        frames[i] = stack->frames[i];
        frames[i].in_runtime |=
            frames[i].module && text_matches(frame_module_name(&frames[i]), PROGRAMS "|" LIBRARIES);
        frames[i].in_runtime |=
            frames[i].module && text_matches(frames[i].module->path, "*/lib-dynload/*");
    }
    return catalog_stack(
        catalog, &(struct stack){ frames, stack->count, stack->complete, stack->truncated });
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    const struct pylayout *layout = &((const struct python *)inspection->state)->layout;

    if (layout->obstacle)
        reader_give_up(inspection, "%s", layout->obstacle);
    thread->stack = mark_interpreter(layout->catalog, thread->stack);
    thread->stack = python_merge(layout, thread, pythreads_state(inspection, thread), trace);
}

static bool list_tasks(const struct inspection *inspection, task_vec *tasks)
{
    struct python *python = inspection->state;

    asyncio_read(inspection, tasks, &python->timers);
    return true;
}

static bool list_timers(const struct inspection *inspection, timer_vec *timers)
{
    const struct python *python = inspection->state;

    VEC_EACH (timer, &python->timers)
        VEC_PUSH(timers, *timer);
    return true;
}

static bool is_managed(const struct stack *stack)
{
    return stack_find_function(stack, PYTHON_EVALUATORS);
}

static void classify(const struct inspection *inspection)
{
    const struct python *python = inspection->state;
    struct process *process = inspection->process;

    gil_classify(inspection);
    if (!python->layout.obstacle) {
        threading_classify(inspection);
        handlers_classify(inspection);
    }
    VEC_EACH (thread, &process->threads) {
        if (stack_find_function(thread->stack, "Py_FinalizeEx|Py_Finalize|_Py_Finalize*"))
            runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
    }
    if (process->phase != PHASE_RUNNING)
        runtime_mark_bystanders(process, is_managed);
}

static void find_origins(const struct inspection *inspection)
{
    if (((const struct python *)inspection->state)->layout.obstacle)
        return;
    pools_classify(inspection);
    threading_find_forked_locks(inspection);
}

const struct runtime cpython_runtime = {
    .name = "cpython",
    .programs = PROGRAMS,
    .libraries = LIBRARIES,
    .functions = "Py*",
    .state_size = sizeof(struct python),
    .open = open_python,
    .frames = add_frames,
    .tasks = list_tasks,
    .timers = list_timers,
    .classify = classify,
    .calls = variables_list_calls,
    .variable = variables_read,
    .origins = find_origins,
    .close = close_python,
};
