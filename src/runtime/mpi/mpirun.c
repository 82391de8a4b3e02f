/* MPI's launchers. They poll listeners, pipes and timers, but all they wait for is their ranks. */
#include "runtime/runtime.h"

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    struct thread *main_thread = process_thread(process, process->pid);

    if (!main_thread || main_thread->wait.kind == WAIT_FILESYSTEM ||
        !runtime_await_children(inspection, &main_thread->wait))
        return;
    main_thread->wait.deadline = DEADLINE_RETRY;
    main_thread->wait.reach = REACH_JOB;
    process->relays = true;
    process->may_have_alarm = process->takes_signals = false;
    VEC_EACH (thread, &process->threads)
        thread->role = ROLE_SERVICE;
}

const struct runtime mpirun_runtime = {
    .name = "mpirun",
    .programs = "orterun|orted|prterun|prte|prted|mpirun*|mpiexec*|hydra_pmi_proxy",
    .reserved_signals = USER_SIGNALS,
    .classify = classify,
};
