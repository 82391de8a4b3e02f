/* Shells and wrappers, which only start the job and wait. Their handlers and alarms are ignored. */
#include <sys/syscall.h>

#include "os/proc.h"
#include "runtime/runtime.h"

#define SHELLS "sh|ash|bash|dash|ksh|ksh93|mksh|zsh|zsh-*|csh|bsd-csh|tcsh|busybox"
#define WRAPPERS "timeout|time|make|xargs|tini|tini-static|dumb-init|su|runuser|sudo"

/* `read -t` sets an alarm, and is the only builtin to read byte by byte or from standard input. */
static bool is_read_builtin(const struct call *call)
{
    return call->number == SYS_read && (call->args[0] == 0 || call->args[2] == 1);
}

/* make also polls its jobserver's pipe, but a token comes back only when a recipe ends. */
static bool may_await_children(const struct inspection *inspection, const struct wait *wait)
{
    return wait->kind == WAIT_CHILD ||
           (runtime_program_is(inspection, "make") && wait->deadline == DEADLINE_NONE &&
            (wait->kind == WAIT_POLL || wait->kind == WAIT_PIPE_READ));
}

/* It waits for its children, whatever other signals it is ready for. */
static void narrow_to_children(const struct inspection *inspection, struct wait *wait)
{
    bool knows_which = wait->kind == WAIT_CHILD && wait->reach == REACH_HOLDERS;

    if (knows_which || runtime_await_children(inspection, wait))
        inspection->process->takes_signals = false;
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    struct thread *thread = process->threads.items;
    bool is_awaited = job_awaits(inspection->job, process->pid) ||
                      snapshot_process(inspection->snapshot, process->ppid);

    /* `sleep infinity` keeps an allocation open on purpose. */
    if (runtime_program_is(inspection, "sleep")) {
        if (is_awaited && (thread->wait.kind == WAIT_SIGNAL || thread->wait.kind == WAIT_SLEEP))
            thread->wait.deadline = DEADLINE_APPLICATION;
        return;
    }

    process->may_have_alarm =
        is_read_builtin(&thread->sample.call) &&
        (proc_number(inspection->target->status, "SigCgt:", 16) & SIGNAL_BIT(SIGALRM));
    if (may_await_children(inspection, &thread->wait))
        narrow_to_children(inspection, &thread->wait);

    /* Cap confidence at `likely`, so that a short timeout(1) fires first. */
    if (runtime_program_is(inspection, "timeout"))
        wait_widen(&thread->wait, REACH_JOB);
}

const struct runtime shell_runtime = {
    .programs = SHELLS "|" WRAPPERS "|sleep",
    .classify = classify,
};
