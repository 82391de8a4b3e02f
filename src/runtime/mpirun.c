/* MPI's launchers. They poll listeners, pipes and timers, but all they wait for is their ranks. */
#include "runtime/runtime.h"

static bool recognise(const struct specimen *specimen)
{
    return runtime_program_is(specimen,
                              "orterun|orted|prterun|prte|prted|mpirun*|mpiexec*|hydra_pmi_proxy");
}

static void annotate(const struct specimen *specimen)
{
    struct process *process = specimen->process;
    struct thread *main_thread = process_thread(process, process->pid);
    struct wait children = { .kind = WAIT_CHILD, .deadline = DEADLINE_RETRY, .reach = REACH_JOB };

    VEC_EACH (child, &specimen->snapshot->processes) {
        if (child->ppid == process->pid && child->sample.live_tid)
            wait_add_holder(&children, (struct holder){ .kind = HOLDER_PROCESS, .id = child->pid });
    }
    if (children.holders.count == 0 || !main_thread || main_thread->wait.kind == WAIT_FILESYSTEM) {
        wait_clear(&children);
        return;
    }

    process->relays = true;
    process->may_have_alarm = process->takes_signals = false;
    VEC_EACH (thread, &process->threads)
        thread->role = ROLE_SERVICE;
    wait_clear(&main_thread->wait);
    main_thread->wait = children;
}

const struct runtime mpirun_runtime = {
    .name = "mpirun",
    .recognise = recognise,
    .annotate = annotate,
};
