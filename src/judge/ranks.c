#include "judge/ranks.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/ranges.h"
#include "base/text.h"
#include "judge/phrase.h"

struct rank_place {
    uint64_t place;
    size_t alike; /* how many ranks are in the same place */
    bool in_mpi;
    size_t node;
};

static uint64_t place_of(const struct wait_graph *graph, size_t node)
{
    const struct thread *thread = party_at(graph, node).thread;

    if (thread->wait.kind != WAIT_MPI)
        return hash_number(HASH_START, (uintptr_t)thread->stack);
    return hash_number(hash_string(HASH_START, thread->wait.call), thread->wait.call_site);
}

static int compare_places(const void *left, const void *right)
{
    const struct rank_place *a = left, *b = right;
    return COMPARE(a->place, b->place);
}

/* A rank that is not even in MPI is the one that the others wait for. */
static int compare_oddness(const void *left, const void *right)
{
    const struct rank_place *a = left, *b = right;
    int order = COMPARE(a->in_mpi, b->in_mpi) ?: COMPARE(a->alike, b->alike);

    return order ?: COMPARE(a->place, b->place) ?: COMPARE(a->node, b->node);
}

static bool represents_rank(struct party party)
{
    if (party.thread->wait.kind == WAIT_MPI)
        return true;
    VEC_EACH (thread, &party.process->threads) {
        if (thread->wait.kind == WAIT_MPI)
            return false;
    }
    return party.process->rank != NO_RANK && party.thread->tid == party.process->pid;
}

void ranks_blame(const struct wait_graph *graph, struct cause *cause)
{
    VEC(struct rank_place) places = { 0 };

    VEC_EACH (node, &cause->chain) {
        struct party party = party_at(graph, *node);

        if (represents_rank(party))
            VEC_PUSH(&places, (struct rank_place){ place_of(graph, *node), 0,
                                                   party.thread->wait.kind == WAIT_MPI, *node });
    }
    VEC_SORT(&places, compare_places);
    for (size_t first = 0, end = 0; first < places.count; first = end) {
        while (end < places.count && places.items[end].place == places.items[first].place)
            end++;
        for (size_t i = first; i < end; i++)
            places.items[i].alike = end - first;
    }
    VEC_SORT(&places, compare_oddness);

    cause->culprits.count = 0;
    VEC_EACH (place, &places)
        VEC_PUSH(&cause->culprits, place->node);
    VEC_FREE(&places);
}

/* Tells of the group that begins at culprit `first`, and returns where the next begins. */
static size_t tell_group(FILE *out, const struct wait_graph *graph, const struct cause *cause,
                         size_t first)
{
    size_t node = cause->culprits.items[first], end = first;
    struct party party = party_at(graph, node);
    VEC(int) ranks = { 0 };

    for (; end < cause->culprits.count &&
           place_of(graph, cause->culprits.items[end]) == place_of(graph, node);
         end++)
        VEC_PUSH(&ranks, party_at(graph, cause->culprits.items[end]).process->rank);
    if (ranks.count == 1 || party.process->rank == NO_RANK) {
        phrase_party(out, graph, party);
    } else {
        fputs("each of ranks ", out);
        ranges_print(out, ranks.items, ranks.count);
    }
    VEC_FREE(&ranks);
    phrase_place(out, party.thread);
    fputc(' ', out);
    phrase_wait(out, graph, node);
    return end;
}

char *ranks_summarise(const struct wait_graph *graph, const struct cause *cause)
{
    struct text text;
    size_t next = tell_group(text_begin(&text), graph, cause, 0);

    if (next < cause->culprits.count) {
        fputs(", while ", text.out);
        next = tell_group(text.out, graph, cause, next);
    }
    fputs(next < cause->culprits.count ? ", and no other rank moves" : ", and no message moves",
          text.out);
    return text_end(&text);
}

void ranks_tell(const struct wait_graph *graph, const struct cause *cause, size_t limit,
                string_vec *evidence)
{
    size_t next = 0;

    while (next < cause->culprits.count && evidence->count < limit) {
        struct text text;

        next = tell_group(text_begin(&text), graph, cause, next);
        VEC_PUSH(evidence, text_end(&text));
    }
    if (next < cause->culprits.count)
        VEC_PUSH(evidence,
                 alloc_format("%zu more ranks wait elsewhere", cause->culprits.count - next));
}
