/* CPython. It has no threads of its own, and its locks are semaphores with no owner. */
#include "runtime/cpython/frames.h"
#include "runtime/runtime.h"

static bool is_managed(const struct stack *stack)
{
    return stack_find_function(stack, PYTHON_EVALUATORS);
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    struct pylayout *layout = inspection->state;

    if (!layout->target)
        pylayout_read(layout, inspection->code);
    inspection->process->untranslated = layout->obstacle;
    thread->stack = python_merge(layout, thread, trace);
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;

    VEC_EACH (thread, &process->threads) {
        /* A thread that wants the interpreter lock asks again every 5 ms. */
        if (thread->wait.kind == WAIT_COND && thread->wait.deadline == DEADLINE_APPLICATION &&
            runtime_is_called_from(
                thread->stack,
                "take_gil*|PyEval_RestoreThread|PyEval_AcquireThread|PyGILState_Ensure"))
            thread->wait.deadline = DEADLINE_RETRY;
        if (stack_find_function(thread->stack, "Py_FinalizeEx|Py_Finalize|_Py_Finalize*"))
            runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
    }
    if (process->phase != PHASE_RUNNING)
        runtime_mark_bystanders(process, is_managed);
}

const struct runtime cpython_runtime = {
    .name = "cpython",
    .programs = "python|python[23]*|platform-python*",
    .libraries = "libpython[23]*",
    .functions = "Py*",
    .state_size = sizeof(struct pylayout),
    .frames = add_frames,
    .classify = classify,
};
