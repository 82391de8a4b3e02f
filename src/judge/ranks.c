#include "judge/ranks.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/ranges.h"
#include "base/text.h"
#include "judge/phrase.h"
#include "model/own_code.h"

struct rank_place {
    uint64_t place;
    size_t alike; /* how many ranks are in the same place */
    bool in_call;
    size_t node, first_node; /* its own, and the lowest of those in the same place */
};

static uint64_t place_of(const struct wait_graph *graph, size_t node)
{
    const struct thread *thread = party_at(graph, node).thread;

    if (!wait_is_for_ranks(&thread->wait))
        return hash_number(HASH_START, (uintptr_t)thread->stack);
    return hash_number(hash_string(HASH_START, thread->wait.call), thread->wait.call_site);
}

static int compare_places(const void *left, const void *right)
{
    const struct rank_place *a = left, *b = right;
    return COMPARE(a->place, b->place) ?: COMPARE(a->node, b->node);
}

/* A rank that is in no such call is the one that the others wait for. */
static int compare_oddness(const void *left, const void *right)
{
    const struct rank_place *a = left, *b = right;
    int order = COMPARE(a->in_call, b->in_call) ?: COMPARE(a->alike, b->alike);

    return order ?: COMPARE(a->first_node, b->first_node) ?: COMPARE(a->node, b->node);
}

static bool represents_rank(struct party party)
{
    if (wait_is_for_ranks(&party.thread->wait))
        return true;
    VEC_EACH (thread, &party.process->threads) {
        if (wait_is_for_ranks(&thread->wait))
            return false;
    }
    return (party.process->rank != NO_RANK || party.process->world_size > 0) &&
           party.thread->tid == party.process->pid;
}

bool ranks_are_cause(const struct cause *cause)
{
    return cause->kind == FINDING_MPI_STALL || cause->kind == FINDING_COLLECTIVE_STALL;
}

void ranks_blame(const struct wait_graph *graph, struct cause *cause)
{
    VEC(struct rank_place) places = { 0 };

    VEC_EACH (node, &cause->chain) {
        struct party party = party_at(graph, *node);

        if (represents_rank(party))
            VEC_PUSH(&places,
                     (struct rank_place){ place_of(graph, *node), 0,
                                          wait_is_for_ranks(&party.thread->wait), .node = *node });
    }
    VEC_SORT(&places, compare_places);
    for (size_t first = 0, end = 0; first < places.count; first = end) {
        while (end < places.count && places.items[end].place == places.items[first].place)
            end++;
        for (size_t i = first; i < end; i++) {
            places.items[i].alike = end - first;
            places.items[i].first_node = places.items[first].node;
        }
    }
    VEC_SORT(&places, compare_oddness);

    cause->culprits.count = 0;
    VEC_EACH (place, &places)
        VEC_PUSH(&cause->culprits, place->node);
    VEC_FREE(&places);
}

static void tell_collective(FILE *out, const struct thread *thread)
{
    const struct frame *own = stack_find_own(thread->stack, 0);

    fprintf(out, " is in %s", thread->wait.call ?: "a collective");
    if (own && own->file)
        fprintf(out, " at %s:%u", text_basename(own->file), own->line);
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
    if (party.thread->wait.kind == WAIT_COLLECTIVE) {
        tell_collective(out, party.thread);
    } else {
        phrase_place(out, party.thread);
        fputc(' ', out);
        phrase_wait(out, graph, node);
    }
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

void ranks_tell_timeout(const struct wait_graph *graph, const struct cause *cause,
                        string_vec *evidence)
{
    duration first = DURATION_MAX;

    VEC_EACH (node, &cause->culprits)
        first = MIN(first, party_at(graph, *node).process->limit.due_at ?: DURATION_MAX);
    if (first < DURATION_MAX && first > graph->snapshot->history.read_at)
        VEC_PUSH(evidence,
                 alloc_format("the collective's own timeout would end the wait only in %s",
                              duration_format(first - graph->snapshot->history.read_at).text));
}
