#include "judge/standing.h"

#include <sys/param.h>

#include "base/alloc.h"

#define DISAGREEMENT_PATIENCE (30 * SECOND)
#define COLLECTIVE_PATIENCE (4 * MINUTE)

struct member {
    const struct communicator *communicator;
    struct standing *standing;
    bool is_live; /* if not, these are the counts with which it exited */
};

static int compare_members(const void *left, const void *right)
{
    const struct communicator *a = ((const struct member *)left)->communicator;
    const struct communicator *b = ((const struct member *)right)->communicator;

    return COMPARE(a->id, b->id) ?: COMPARE(a->rank, b->rank);
}

static void compare_kind(const struct member *first, const struct member *end, enum collective kind)
{
    uint64_t least = UINT64_MAX, most = 0;

    for (const struct member *member = first; member < end; member++) {
        least = MIN(least, member->communicator->launched[kind]);
        most = MAX(most, member->communicator->launched[kind]);
    }
    for (const struct member *member = first; member < end; member++) {
        uint64_t launched = member->communicator->launched[kind];

        member->standing->is_behind |= launched < most;
        if (launched > least && !member->standing->number) {
            member->standing->kind = kind;
            member->standing->number = least + 1;
        }
    }
}

/* Sends and receives are between pairs, so their counts may rightly differ. */
static void compare_group(const struct member *first, const struct member *end)
{
    int missing = 0;

    for (enum collective kind = 0; kind < COLLECTIVE_KINDS; kind++)
        compare_kind(first, end, kind);
    for (const struct member *member = first; member < end; member++)
        missing += member->is_live && member->communicator->rank == missing;
    for (const struct member *member = first; member < end; member++) {
        if (missing < member->communicator->size)
            member->standing->lost_peer = missing;
    }
}

struct standing *standing_find_all(const struct snapshot *snapshot)
{
    VEC(struct member) members = { 0 };
    struct standing *all = NULL;

    VEC_EACH (process, &snapshot->processes) {
        VEC_EACH (communicator, &process->communicators) {
            all = all ?: alloc_zeroed(snapshot->processes.count, sizeof *all);
            VEC_PUSH(&members,
                     (struct member){ communicator, &all[process - snapshot->processes.items],
                                      process->sample.live_tid });
        }
    }
    for (size_t i = 0; all && i < snapshot->processes.count; i++)
        all[i].lost_peer = NO_RANK;
    VEC_SORT(&members, compare_members);
    for (size_t first = 0, end = 0; first < members.count; first = end) {
        while (end < members.count &&
               members.items[end].communicator->id == members.items[first].communicator->id)
            end++;
        compare_group(members.items + first, members.items + end);
    }
    VEC_FREE(&members);

    int ranks = 0;
    VEC_EACH (process, &snapshot->processes)
        ranks += process->sample.live_tid && process->communicators.count > 0;
    for (size_t i = 0; all && i < snapshot->processes.count; i++) {
        int world_size = snapshot->processes.items[i].world_size;

        all[i].has_stranger = all[i].lost_peer != NO_RANK && world_size > 0 && ranks >= world_size;
    }
    return all;
}

bool standing_has_peers(const struct process *process)
{
    VEC_EACH (communicator, &process->communicators) {
        if (communicator->size > 1)
            return true;
    }
    return process->devices.is_open && process->world_size > 1;
}

duration standing_patience(const struct snapshot *snapshot, duration patience)
{
    AUTO_FREE struct standing *all = standing_find_all(snapshot);

    for (size_t i = 0; i < snapshot->processes.count; i++) {
        if (all && all[i].number && all[i].is_behind)
            patience = MIN(patience, DISAGREEMENT_PATIENCE);
        else if (standing_has_peers(&snapshot->processes.items[i]))
            patience = MIN(patience, COLLECTIVE_PATIENCE);
    }
    return patience;
}
