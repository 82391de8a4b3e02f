#include "format/ids.h"

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

void ids_sort(pid_vec *ids)
{
    size_t kept = 0;

    VEC_SORT(ids, compare_ids);
    VEC_EACH (id, ids) {
        if (kept == 0 || *id != ids->items[kept - 1])
            ids->items[kept++] = *id;
    }
    ids->count = kept;
}

bool ids_contain(const pid_vec *ids, pid_t id)
{
    return VEC_FIND(ids, &id, compare_ids) != NULL;
}

int ids_compare(const pid_vec *a, const pid_vec *b)
{
    int order = COMPARE(a->count, b->count);

    for (size_t i = 0; order == 0 && i < a->count; i++)
        order = COMPARE(a->items[i], b->items[i]);
    return order;
}

void ids_clear(pid_vec *ids)
{
    VEC_FREE(ids);
}

static pid_vec collect_holders(const struct wait *wait, bool outside)
{
    pid_vec ids = { 0 };

    VEC_EACH (holder, &wait->holders) {
        bool wanted = outside ? holder->kind == HOLDER_OUTSIDE
                              : holder->kind == HOLDER_THREAD || holder->kind == HOLDER_PROCESS;
        if (wanted && holder->id > 0)
            VEC_PUSH(&ids, holder->id);
    }
    ids_sort(&ids);
    return ids;
}

pid_vec ids_of_holders(const struct wait *wait)
{
    return collect_holders(wait, false);
}

pid_vec ids_of_outside_holders(const struct wait *wait)
{
    return collect_holders(wait, true);
}
