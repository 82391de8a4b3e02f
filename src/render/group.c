#include "render/group.h"

#include <string.h>

#include "base/alloc.h"
#include "base/numbering.h"
#include "format/ids.h"
#include "model/noted.h"

static int compare_text(const char *a, const char *b)
{
    return strcmp(a ?: "", b ?: "");
}

static int compare_waits(const struct wait *a, const struct wait *b)
{
    return COMPARE(a->kind, b->kind)
               ?: COMPARE(a->deadline, b->deadline)
               ?: COMPARE(a->vanished_owner, b->vanished_owner) ?: compare_text(a->call, b->call);
}

static int compare_threads(const struct thread *a, const struct thread *b)
{
    return COMPARE((uintptr_t)a->stack, (uintptr_t)b->stack)
               ?: (a->stack ? 0 : COMPARE(a->gap, b->gap))
               ?: COMPARE(a->state, b->state)
               ?: COMPARE(thread_role(a), thread_role(b))
               ?: COMPARE(a->is_daemon, b->is_daemon)
               ?: COMPARE(a->in_crash_handler, b->in_crash_handler)
               ?: compare_waits(&a->wait, &b->wait);
}

static int compare_holders(const struct group_holders *a, const struct group_holders *b)
{
    return COMPARE(a->count, b->count) ?: ids_compare(&a->first, &b->first);
}

static int compare_likeness(const struct group *a, const struct group *b)
{
    return COMPARE((uintptr_t)a->process, (uintptr_t)b->process)
               ?: compare_threads(a->first, b->first)
               ?: compare_holders(&a->holders, &b->holders)
               ?: compare_holders(&a->outside_holders, &b->outside_holders);
}

static int compare_ids(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return COMPARE((uintptr_t)a->process, (uintptr_t)b->process)
               ?: COMPARE(a->first->tid, b->first->tid);
}

static int compare_likeness_then_ids(const void *a, const void *b)
{
    return compare_likeness(a, b) ?: compare_ids(a, b);
}

static void group_clear(struct group *group)
{
    VEC_FREE(&group->threads);
    VEC_FREE(&group->holders.first);
    VEC_FREE(&group->outside_holders.first);
}

/* Turns one group for each thread into one for each kind of thread. */
static void merge_alike(group_vec *groups)
{
    struct group *kept = NULL;
    size_t count = 0;

    VEC_SORT(groups, compare_likeness_then_ids);
    VEC_EACH (group, groups) {
        if (kept && compare_likeness(kept, group) == 0) {
            if (compare_text(kept->object, group->object) != 0)
                kept->object = NULL;
            group_clear(group);
        } else {
            kept = &groups->items[count++];
            *kept = *group;
        }
        VEC_PUSH(&kept->threads, group->first);
    }
    groups->count = count;
    VEC_SORT(groups, compare_ids);
}

static struct group_holders list_holders(const struct wait *wait, enum ids_side side)
{
    AUTO_VEC pid_vec all = ids_of_holders(&wait->holders, side, SIZE_MAX);
    struct group_holders holders = { .count = all.count };

    for (size_t i = 0; i < all.count && i < FEW_HOLDERS; i++)
        VEC_PUSH(&holders.first, all.items[i]);
    return holders;
}

static group_vec group_threads(const struct snapshot *snapshot, const pid_vec *tids, bool listed)
{
    group_vec groups = { 0 };

    THREAD_EACH (process, thread, snapshot) {
        if (ids_contain(tids, thread->tid) != listed)
            continue;

        struct group group = {
            .process = process,
            .first = thread,
            .holders = list_holders(thread_wait(thread), IDS_IN_JOB),
            .outside_holders = list_holders(thread_wait(thread), IDS_OUTSIDE),
            .object = thread_wait(thread)->object,
        };
        VEC_PUSH(&groups, group);
    }
    merge_alike(&groups);
    return groups;
}

group_vec group_these(const struct snapshot *snapshot, const pid_vec *tids)
{
    return group_threads(snapshot, tids, true);
}

group_vec group_all_but(const struct snapshot *snapshot, const pid_vec *tids)
{
    return group_threads(snapshot, tids, false);
}

static int compare_stack_numbers(const void *left, const void *right, void *stacks)
{
    const struct group *a = left, *b = right;
    size_t a_number = numbering_get(stacks, a->first->stack);
    size_t b_number = numbering_get(stacks, b->first->stack);

    return COMPARE(a_number, b_number) ?: compare_ids(a, b);
}

void group_gather_by_stack(group_vec *groups)
{
    AUTO(numbering_clear) struct numbering stacks = { 0 };

    VEC_EACH (group, groups)
        numbering_get(&stacks, group->first->stack);
    if (groups->count > 0)
        qsort_r(groups->items, groups->count, sizeof *groups->items, compare_stack_numbers,
                &stacks);
}

void group_vec_clear(group_vec *groups)
{
    VEC_EACH (group, groups)
        group_clear(group);
    VEC_FREE(groups);
}
