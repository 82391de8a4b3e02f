#include "model/holder.h"

bool holder_next(const holder_vec *holders, const struct holder **entry,
                 const struct holder **holder)
{
    const holder_vec *members = *entry && (*entry)->set ? &(*entry)->set->members : NULL;

    if (members && ++*holder < members->items + members->count)
        return true;
    for (size_t i = *entry ? (size_t)(*entry - holders->items) + 1 : 0; i < holders->count; i++) {
        const struct holder_set *set = holders->items[i].set;

        if (set && set->has_only_sharers)
            continue;
        *entry = &holders->items[i];
        *holder = set ? set->members.items : *entry;
        return true;
    }
    return false;
}

bool holder_is_same(const struct holder *a, const struct holder *b)
{
    return a->id == b->id && a->kind == b->kind && a->task == b->task && a->group == b->group &&
           a->set == b->set;
}

bool holders_are_partial(const holder_vec *holders)
{
    VEC_EACH (holder, holders) {
        if (holder->set && holder->set->is_guess)
            return true;
    }
    return false;
}

static int compare_members(const struct holder *a, const struct holder *b)
{
    return COMPARE(a->id, b->id)
               ?: COMPARE(a->kind, b->kind)
               ?: COMPARE(a->task, b->task)
               ?: COMPARE(a->group, b->group)
               ?: COMPARE((uintptr_t)a->program, (uintptr_t)b->program)
               ?: COMPARE(a->by_channel, b->by_channel) ?: COMPARE(a->stray, b->stray);
}

int holder_set_compare(const void *left, const void *right)
{
    const struct holder_set *a = left, *b = right;
    int order = COMPARE(a->members.count, b->members.count) ?: COMPARE(a->is_guess, b->is_guess);

    for (size_t i = 0; order == 0 && i < a->members.count; i++)
        order = compare_members(&a->members.items[i], &b->members.items[i]);
    return order;
}
