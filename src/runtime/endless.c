/* A program that sleeps for ever holds an allocation on purpose, as `sleep infinity` does. */
#include "model/signals.h"
#include "runtime/runtime.h"

/* The kernel shows these as waits on a condition variable or a descriptor. */
#define SLEEPS "JVM_Sleep*|System?Threading?Thread?Sleep*|rb_thread_sleep_forever"

/* With a handler of its own, pause() is a wait for that signal. */
static bool sleeps_for_ever(const struct process *process, const struct thread *thread)
{
    const struct wait *wait = &thread->wait;

    if (wait->deadline != DEADLINE_NONE || wait->kind == WAIT_NONE || thread->in_crash_handler)
        return false;
    if (wait->kind == WAIT_SIGNAL)
        return !(process->caught_signals & ~process->reserved_signals & ~END_REQUESTS);
    return wait->kind == WAIT_SLEEP || stack_find_function(thread->stack, SLEEPS) ||
           stack_find_method(thread->stack, SLEEPS);
}

/* The JVM's launcher, for one, runs the program in a second thread. */
static struct thread *find_main(const struct process *process)
{
    struct thread *first = process_thread(process, process->pid);

    if (first && first->wait.kind == WAIT_JOIN && first->wait.holders.count == 1)
        return process_thread(process, first->wait.holders.items->id);
    return first;
}

/* An orphan holds nothing, unless by accident. */
static void classify(const struct inspection *inspection)
{
    const struct process *process = inspection->process;
    struct thread *thread = find_main(process);

    if (thread && process->phase == PHASE_RUNNING && sleeps_for_ever(process, thread) &&
        (job_awaits(inspection->job, process->pid) ||
         snapshot_process(inspection->snapshot, process->ppid)))
        thread->wait.deadline = DEADLINE_APPLICATION;
}

const struct runtime endless_runtime = {
    .classify = classify,
};
