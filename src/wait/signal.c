/* Waits for signals. */
#include "os/proc.h"
#include "wait/waiter.h"

void signal_add_senders(const struct waiter *waiter, uint64_t signals)
{
    signals &= ~(OWN_FAULTS | LIBC_SIGNALS);
    waiter->wait->signals |= signals;

    /* A helper thread that awaits SIGTERM only cleans up. A main thread may wait by design. */
    if (waiter->thread->tid != waiter->target->process->pid)
        signals &= ~END_REQUESTS;

    wait_add_holder(waiter->wait, (struct holder){ .kind = HOLDER_ANYONE });
    signals &= ~(KEYBOARD_SIGNALS | SIGNAL_BIT(SIGCHLD));
    wait_widen(waiter->wait, signals ? REACH_OUTSIDE : REACH_JOB);
}

static uint64_t caught_signals(const struct waiter *waiter)
{
    return proc_number(waiter->target->status, "SigCgt:", 16);
}

static uint64_t blocked_signals(const struct waiter *waiter)
{
    char status[8192];

    proc_read(waiter->target->tasks, status, sizeof status, "%d/status", waiter->thread->tid);
    return proc_number(status, "SigBlk:", 16);
}

/* Shells and timeout(1) wait for a child by waiting for its SIGCHLD. */
static void await_signals(const struct waiter *waiter, uint64_t signals)
{
    if ((signals & SIGNAL_BIT(SIGCHLD)) && child_add_all(waiter))
        waiter->wait->kind = WAIT_CHILD;
    signal_add_senders(waiter, signals);
}

/* Also any sleep that has no end. */
void signal_decode_pause(const struct waiter *waiter)
{
    if (waiter->wait->deadline == DEADLINE_NONE)
        await_signals(waiter, caught_signals(waiter) & ~blocked_signals(waiter));
}

void signal_decode_suspend(const struct waiter *waiter)
{
    uint64_t blocked = memory_u64(waiter->target->memory, waiter->args[0]);
    await_signals(waiter, caught_signals(waiter) & ~blocked);
}

void signal_decode_wait(const struct waiter *waiter)
{
    await_signals(waiter, memory_u64(waiter->target->memory, waiter->args[0]));
}
