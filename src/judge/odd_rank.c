#include "judge/odd_rank.h"

#include "base/hash.h"
#include "model/noted.h"
#include "model/own_code.h"

struct rank_place {
    uint64_t place;
    size_t alike; /* how many ranks are in the same place */
    bool in_call;
    size_t vertex, first_vertex; /* its own, and the lowest of those in the same place */
};

uint64_t odd_rank_place(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);
    const struct thread *thread = party.thread;

    if (!waits_for_ranks(graph, party))
        return hash_number(HASH_START, (uintptr_t)thread->stack);

    /* Its call on the host is only where it next needs the GPU. */
    if (thread_wait(thread)->kind == WAIT_DEVICE) {
        struct standing standing = standing_of(graph, party.process);
        const struct frame *own = stack_find_own(thread->stack, 0);

        return hash_number(hash_number(hash_number(HASH_START, standing.kind), standing.number),
                           own ? own->line : 0);
    }
    return hash_number(hash_string(HASH_START, thread_wait(thread)->call),
                       thread_wait(thread)->call_site);
}

static int compare_places(const void *left, const void *right)
{
    const struct rank_place *a = left, *b = right;
    return COMPARE(a->place, b->place) ?: COMPARE(a->vertex, b->vertex);
}

/* A rank that is in no such call is the one that the others wait for. */
static int compare_oddness(const void *left, const void *right)
{
    const struct rank_place *a = left, *b = right;
    int order = COMPARE(a->in_call, b->in_call) ?: COMPARE(a->alike, b->alike);

    return order ?: COMPARE(a->first_vertex, b->first_vertex) ?: COMPARE(a->vertex, b->vertex);
}

static bool represents_rank(const struct wait_graph *graph, struct party party)
{
    if (waits_for_ranks(graph, party))
        return true;
    VEC_EACH (thread, &party.process->threads) {
        if (waits_for_ranks(graph, (struct party){ party.process, thread }))
            return false;
    }
    return (party.process->rank != NO_RANK || party.process->world_size > 0) &&
           party.thread->tid == party.process->pid;
}

void odd_rank_blame(const struct wait_graph *graph, const vertex_vec *chain, vertex_vec *culprits)
{
    VEC(struct rank_place) places = { 0 };

    VEC_EACH (vertex, chain) {
        struct party party = party_at(graph, *vertex);

        if (represents_rank(graph, party))
            VEC_PUSH(&places,
                     (struct rank_place){ odd_rank_place(graph, *vertex), 0,
                                          waits_for_ranks(graph, party), .vertex = *vertex });
    }
    VEC_SORT(&places, compare_places);
    for (size_t first = 0, end = 0; first < places.count; first = end) {
        while (end < places.count && places.items[end].place == places.items[first].place)
            end++;
        for (size_t i = first; i < end; i++) {
            places.items[i].alike = end - first;
            places.items[i].first_vertex = places.items[first].vertex;
        }
    }
    VEC_SORT(&places, compare_oddness);

    culprits->count = 0;
    VEC_EACH (place, &places)
        VEC_PUSH(culprits, place->vertex);
    VEC_FREE(&places);
}
