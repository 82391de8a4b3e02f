#include "judge/crossings.h"

#include "base/alloc.h"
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
    bool is_for_ranks = wait->kind == WAIT_DEVICE
                            ? wait->reach == REACH_OTHER_NODES
                            : wait->kind == WAIT_MPI && wait->call &&
                                  !text_matches(wait->call, MPI_CALLS_TO_OUTSIDE);

    return is_for_ranks && VEC_FIND(&crossings->whole_worlds, &process->world_size, compare_ints);
}

/* Adds those on other nodes that have the socket open. False if there are none, or too many. */
static bool add_peers(const struct crossings *crossings, const struct process *waiter,
                      uint64_t mark, struct wait *wait)
{
    const struct socket_end *end = VEC_FIND(&crossings->ends, &mark, compare_ends);

    if (!end)
        return false;

    const struct socket_end *first = crossings->ends.items, *last = first + crossings->ends.count;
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

/* Tasks whose steps are not marked are of one step at least. */
static size_t count_steps(const struct snapshot *whole)
{
    const struct process *script = snapshot_process(whole, whole->scope.root);
    VEC(uint64_t) marks = { 0 };
    size_t count = 0;
    bool has_tasks = false;

    VEC_EACH (process, &whole->processes) {
        has_tasks |= process->is_launched && script && process->host != script->host;
        if (process->step)
            VEC_PUSH(&marks, process->step);
    }
    VEC_SORT(&marks, vec_compare_uint64);
    VEC_EACH (mark, &marks)
        count += mark == marks.items || mark[-1] != *mark;
    VEC_FREE(&marks);
    return count ?: has_tasks;
}

static bool is_launcher(const struct process *process)
{
    const struct thread *main_thread = process ? process_thread(process, process->pid) : NULL;

    return main_thread && wait_is_for_remote_tasks(&main_thread->wait);
}

/* The daemons that mpirun starts inside a step look like launchers too. */
static bool is_of_script(const struct snapshot *whole, const struct process *process)
{
    for (size_t i = 0; process && !process->is_launched && i < whole->processes.count; i++)
        process = snapshot_process(whole, process->ppid);
    return !process;
}

/* One that has started others, as mpirun does srun, has no step of its own. */
static size_t count_launchers(const struct snapshot *whole)
{
    AUTO_FREE bool *delegates = alloc_zeroed(whole->processes.count, sizeof *delegates);
    size_t count = 0;

    VEC_EACH (process, &whole->processes) {
        const struct process *parent = snapshot_process(whole, process->ppid);

        if (parent && is_launcher(process))
            delegates[parent - whole->processes.items] = true;
    }
    VEC_EACH (process, &whole->processes)
        count += is_launcher(process) && !delegates[process - whole->processes.items] &&
                 is_of_script(whole, process);
    return count;
}

/*
 * On its own node, a launcher counts as timed, for want of any sight of its tasks. It stays so if
 * some launcher has no step, since that one's work is under another job's id, or is yet to start.
 */
static void resolve_launcher(struct wait *wait, bool are_all_answered)
{
    if (!are_all_answered)
        wait->reach = REACH_OUTSIDE;
    else if (wait->deadline == DEADLINE_APPLICATION)
        wait->deadline = DEADLINE_NONE;
}

void crossings_resolve(struct snapshot *whole)
{
    struct crossings crossings = { 0 };
    bool are_all_answered = count_launchers(whole) <= count_steps(whole);

    find_whole_worlds(&crossings, whole);
    VEC_EACH (process, &whole->processes) {
        VEC_EACH (mark, &process->connections)
            VEC_PUSH(&crossings.ends, (struct socket_end){ *mark, process });
    }
    VEC_SORT(&crossings.ends, compare_ends);

    THREAD_EACH (process, thread, whole) {
        struct wait *wait = &thread->wait;

        if (wait_is_for_remote_tasks(wait))
            resolve_launcher(wait, are_all_answered);
        else if (waits_only_for_ranks(&crossings, process, wait))
            wait->reach = REACH_JOB;
        else
            resolve_peers(&crossings, process, wait);
    }
    VEC_FREE(&crossings.whole_worlds);
    VEC_FREE(&crossings.ends);
}
