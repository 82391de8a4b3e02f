/* Waits for child processes. */
#include <sys/wait.h>

#include "wait/waiter.h"

/* A wait for a process group is taken as one for any child, which cannot cause a false finding. */
static bool add_children(const struct waiter *waiter, pid_t wanted)
{
    bool any = false;

    VEC_EACH (process, &waiter->files->snapshot->processes) {
        if (process->ppid != waiter->target->process->pid || !process->sample.live_tid ||
            (wanted > 0 && target_inner_id(waiter->target, process->pid) != wanted))
            continue;
        wait_add_holder(waiter->wait,
                        (struct holder){ .kind = HOLDER_PROCESS, .id = process->pid });
        any = true;
    }
    return any;
}

bool child_add_all(const struct waiter *waiter)
{
    return add_children(waiter, 0);
}

/* With no child in the job, it may be a debugger that waits for its tracee. */
static void await_children(const struct waiter *waiter, pid_t wanted)
{
    if (!add_children(waiter, wanted))
        waiter_depend_on_anyone(waiter);
}

void child_decode_wait4(const struct waiter *waiter)
{
    await_children(waiter, (pid_t)waiter->args[0]);
}

void child_decode_waitid(const struct waiter *waiter)
{
    await_children(waiter, (idtype_t)waiter->args[0] == P_PID ? (pid_t)waiter->args[1] : 0);
}

void child_decode_vfork(const struct waiter *waiter)
{
    await_children(waiter, 0);
}
