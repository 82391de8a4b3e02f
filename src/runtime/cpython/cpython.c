/* CPython. It has no threads of its own. */
#include "base/text.h"
#include "runtime/assignment.h"
#include "runtime/cpython/asyncio.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/ended.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/gil.h"
#include "runtime/cpython/handlers.h"
#include "runtime/cpython/pools.h"
#include "runtime/cpython/position.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyexit.h"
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
    python->layout.wants_source = inspection->wants_source;
    python->layout.wants_locals = inspection->wants_locals;
    python->layout.memos = inspection->wants_locals ? NULL : pycode_memos_new();
    return true;
}

static void close_python(void *state)
{
    struct python *python = state;

    VEC_FREE(&python->threads);
    free(python->layout.memos);
}

/* The interpreter and the C modules of its standard library may have debug information. */
static bool owns(const struct inspection *inspection, const struct module *module)
{
    (void)inspection;
    return text_matches(text_basename(module->path), PROGRAMS "|" LIBRARIES) ||
           text_matches(module->path, "*/lib-dynload/*");
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    const struct pylayout *layout = pythreads_layout(inspection);

    if (layout->obstacle)
        reader_give_up(inspection, "%s", layout->obstacle);
    thread->stack = python_merge(layout, thread, pythreads_state(inspection, thread), trace);
}

static enum pin pin(const struct inspection *inspection, const struct thread *thread)
{
    return python_touch(pythreads_layout(inspection), pythreads_state(inspection, thread))
               ? PIN_FRAMES
               : PIN_NOTHING;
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
        callback_find(inspection, &python_callbacks);
    }
    VEC_EACH (thread, &process->threads) {
        if (stack_find_function(thread->stack, PYTHON_FINALIZERS))
            runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
    }
    if (process->phase != PHASE_RUNNING)
        runtime_mark_bystanders(process, is_managed);
}

static void find_origins(const struct inspection *inspection)
{
    if (pythreads_layout(inspection)->obstacle)
        return;
    pools_classify(inspection);
    threading_find_forked_locks(inspection);
    if (inspection->is_shown && !inspection->process->is_forked)
        ended_find_thread(inspection);
}

static void read_assignments(const struct inspection *inspection)
{
    if (!pythreads_layout(inspection)->obstacle)
        assignment_add_by_rules(inspection, variables_show);
}

const struct runtime cpython_runtime = {
    .name = "cpython",
    .programs = PROGRAMS,
    .libraries = LIBRARIES,
    .functions = "Py*",
    .state_size = sizeof(struct python),
    .open = open_python,
    .mark = position_mark,
    .frames = add_frames,
    .pin = pin,
    .name_wait = gil_name_wait,
    .owns = owns,
    .tasks = asyncio_read,
    .classify = classify,
    .calls = variables_list_calls,
    .variable = variables_read,
    .origins = find_origins,
    .assignments = read_assignments,
    .exit_status = pyexit_status,
    .has_failed = pyexit_has_failed,
    .buffers = pyexit_read_buffers,
    .close = close_python,
};
