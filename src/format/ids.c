#include "format/ids.h"

static bool is_set(const pid_vec *ids)
{
    for (size_t i = 1; i < ids->count; i++) {
        if (ids->items[i - 1] >= ids->items[i])
            return false;
    }
    return true;
}

void ids_sort(pid_vec *ids)
{
    size_t kept = 0;

    if (is_set(ids))
        return;
    VEC_SORT(ids, vec_compare_int);
    VEC_EACH (id, ids) {
        if (kept == 0 || *id != ids->items[kept - 1])
            ids->items[kept++] = *id;
    }
    ids->count = kept;
}

bool ids_contain(const pid_vec *ids, pid_t id)
{
    return VEC_FIND(ids, &id, vec_compare_int) != NULL;
}

int ids_compare(const pid_vec *a, const pid_vec *b)
{
    int order = COMPARE(a->count, b->count);

    for (size_t i = 0; order == 0 && i < a->count; i++)
        order = COMPARE(a->items[i], b->items[i]);
    return order;
}

static bool is_listed(const struct holder *holder, enum ids_side side)
{
    return holder->id > 0 &&
           (side == IDS_OUTSIDE ? holder->kind == HOLDER_OUTSIDE
                                : holder->kind == HOLDER_THREAD || holder->kind == HOLDER_PROCESS);
}

static void add_members(pid_vec *ids, const struct holder_set *set, enum ids_side side, size_t most)
{
    size_t before = ids->count;

    for (size_t i = 0; i < set->members.count && ids->count - before < most; i++) {
        if (is_listed(&set->members.items[i], side))
            VEC_PUSH(ids, set->members.items[i].id);
    }
}

pid_vec ids_of_holders(const holder_vec *holders, enum ids_side side, size_t most_of_a_set)
{
    pid_vec ids = { 0 };

    VEC_EACH (holder, holders) {
        if (holder->set && !holder->set->has_only_sharers)
            add_members(&ids, holder->set, side, most_of_a_set);
        else if (is_listed(holder, side))
            VEC_PUSH(&ids, holder->id);
    }
    ids_sort(&ids);
    return ids;
}
