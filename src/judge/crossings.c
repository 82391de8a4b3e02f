#include "judge/crossings.h"

#include "base/text.h"
#include "model/mpi.h"

#define MAX_SHARERS 64 /* of one socket */

struct rank_key {
    int world_size, rank;
};

struct socket_end {
    uint64_t mark;
    const struct process *process;
};

struct crossings {
    VEC(int) whole_worlds; /* the sizes of which every rank is there */
    VEC(struct socket_end) ends;
};

static int compare_ints(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank_key *a = left, *b = right;
    return COMPARE(a->world_size, b->world_size) ?: COMPARE(a->rank, b->rank);
}

static int compare_ends(const void *a, const void *b)
{
    return COMPARE(((const struct socket_end *)a)->mark, ((const struct socket_end *)b)->mark);
}

static void find_whole_worlds(struct crossings *crossings, const struct snapshot *whole)
{
    VEC(struct rank_key) ranks = { 0 };
    struct rank_key next = { 0 };

    VEC_EACH (process, &whole->processes)
        VEC_PUSH(&ranks, (struct rank_key){ process->world_size, process->rank });
    VEC_SORT(&ranks, compare_ranks);
    VEC_EACH (key, &ranks) {
        if (key->world_size != next.world_size)
            next = (struct rank_key){ key->world_size, 0 };
        if (key->rank == next.rank && ++next.rank == next.world_size)
            VEC_PUSH(&crossings->whole_worlds, next.world_size);
    }
    VEC_FREE(&ranks);
}

static bool waits_only_for_ranks(const struct crossings *crossings, const struct process *process,
                                 const struct wait *wait)
{
    return wait->kind == WAIT_MPI && wait->call &&
           !text_matches(wait->call, MPI_CALLS_TO_OUTSIDE) &&
           VEC_FIND(&crossings->whole_worlds, &process->world_size, compare_ints);
}

/* Adds those on other nodes that have the socket open. False if there are none, or too many. */
static bool add_peers(const struct crossings *crossings, const struct process *waiter,
                      uint64_t mark, struct wait *wait)
{
    const struct socket_end *first = crossings->ends.items, *last = first + crossings->ends.count;
    const struct socket_end *end = VEC_FIND(&crossings->ends, &mark, compare_ends);

    if (!end)
        return false;
    for (int i = 0; i < MAX_SHARERS && end > first && end[-1].mark == mark; i++)
        end--;
    for (int i = 0; end < last && end->mark == mark; end++, i++) {
        if (i == MAX_SHARERS || end->process->host == waiter->host)
            return false;
        VEC_PUSH(&wait->holders,
                 (struct holder){ HOLDER_PROCESS, end->process->pid, .by_channel = true });
    }
    return true;
}

static void resolve_peers(const struct crossings *crossings, const struct process *waiter,
                          struct wait *wait)
{
    bool are_all_found = true;

    for (size_t i = wait->holders.count; i-- > 0;) {
        const struct holder holder = wait->holders.items[i];

        if (holder.kind == HOLDER_TASK || !holder.task)
            continue;
        if (add_peers(crossings, waiter, holder.task, wait))
            wait->holders.items[i] = wait->holders.items[--wait->holders.count];
        else
            are_all_found = false;
    }
    if (are_all_found && wait->only_peers_are_outside)
        wait->reach = REACH_JOB;
}

void crossings_resolve(struct snapshot *whole)
{
    struct crossings crossings = { 0 };

    find_whole_worlds(&crossings, whole);
    VEC_EACH (process, &whole->processes) {
        VEC_EACH (mark, &process->connections)
            VEC_PUSH(&crossings.ends, (struct socket_end){ *mark, process });
    }
    VEC_SORT(&crossings.ends, compare_ends);

    THREAD_EACH (process, thread, whole) {
        struct wait *wait = &thread->wait;

        /* On its own node, a launcher counts as timed, for want of any sight of its tasks. */
        if (wait_is_for_remote_tasks(wait) && wait->deadline == DEADLINE_APPLICATION)
            wait->deadline = DEADLINE_NONE;
        else if (waits_only_for_ranks(&crossings, process, wait))
            wait->reach = REACH_JOB;
        else
            resolve_peers(&crossings, process, wait);
    }
    VEC_FREE(&crossings.whole_worlds);
    VEC_FREE(&crossings.ends);
}
