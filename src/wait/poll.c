/* Waits for any one of several descriptors. */
#include "wait/polled.h"
#include "wait/waiter.h"

/* Such as ssh and mpirun only pass on what is typed, while they wait for something else. */
static bool awaits_other_process(const struct waiter *waiter)
{
    HOLDER_EACH (holder, &waiter->wait->holders) {
        if (holder->kind == HOLDER_ANYONE ? holder->task != 0
                                          : holder->id != waiter->target->process->pid)
            return true;
    }
    return false;
}

static void add_polled(const struct waiter *waiter, polled_lister *list)
{
    struct polled polled = list(waiter->target->tid, waiter->target->memory, waiter->args);

    wait_widen(waiter->wait, REACH_JOB);
    VEC_EACH (fd, &polled.fds)
        descriptor_add(waiter, *fd, DIRECTION_EITHER);
    if (polled.terminal >= 0 && !awaits_other_process(waiter))
        terminal_find_prompt(waiter, polled.terminal);
    if (polled.is_partial)
        waiter_depend_on_anyone(waiter);

    /* Another thread may add a descriptor that is ready. */
    if (polled.has_set)
        waiter_depend_on_own_process(waiter);

    /* With no descriptors, poll and select are a way to sleep. */
    if (polled.fds.count == 0 && !polled.has_set && !polled.is_partial) {
        waiter->wait->kind = WAIT_SLEEP;
        signal_decode_pause(waiter);
    }
    VEC_FREE(&polled.fds);
}

void poll_decode_epoll(const struct waiter *waiter)
{
    add_polled(waiter, polled_list_epoll);
}

void poll_decode_array(const struct waiter *waiter)
{
    add_polled(waiter, polled_list_array);
}

void poll_decode_sets(const struct waiter *waiter)
{
    add_polled(waiter, polled_list_sets);
}
