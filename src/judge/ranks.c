#include "judge/ranks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/ranges.h"
#include "base/text.h"
#include "judge/odd_rank.h"
#include "judge/phrase.h"
#include "model/noted.h"
#include "model/own_code.h"

static const char *const collective_names[COLLECTIVE_KINDS] = {
    "Broadcast", "Reduce", "AllGather", "ReduceScatter", "AllReduce",
};

static void tell_collective(FILE *out, const struct wait_graph *graph, struct party party)
{
    const struct frame *own = stack_find_own(party.thread->stack, 0);
    struct standing standing = standing_of(graph, party.process);

    if (standing.number && thread_wait(party.thread)->kind == WAIT_DEVICE)
        fprintf(out, " is in %s number %" PRIu64, collective_names[standing.kind], standing.number);
    else
        fprintf(out, " is in %s", thread_wait(party.thread)->call ?: "a collective");
    if (own && own->file)
        fprintf(out, " at %s:%u", text_basename(own->file), own->line);
}

/* Tells of the group that begins at culprit `first`, and returns where the next begins. */
static size_t tell_group(FILE *out, const struct wait_graph *graph, const struct cause *cause,
                         size_t first)
{
    size_t vertex = cause->culprits.items[first], end = first;
    struct party party = party_at(graph, vertex);
    VEC(int) ranks = { 0 };

    for (; end < cause->culprits.count &&
           odd_rank_place(graph, cause->culprits.items[end]) == odd_rank_place(graph, vertex);
         end++)
        VEC_PUSH(&ranks, party_at(graph, cause->culprits.items[end]).process->rank);
    if (ranks.count == 1 || party.process->rank == NO_RANK) {
        phrase_party(out, graph, party);
    } else {
        fputs("each of ranks ", out);
        ranges_print(out, ranks.items, ranks.count);
    }
    VEC_FREE(&ranks);
    if (thread_wait(party.thread)->kind == WAIT_COLLECTIVE ||
        (thread_wait(party.thread)->kind == WAIT_DEVICE && waits_for_ranks(graph, party))) {
        tell_collective(out, graph, party);
    } else {
        phrase_place(out, party.thread);
        fputc(' ', out);
        phrase_wait(out, graph, vertex);
    }
    return end;
}

static void tell_waiters(FILE *out, const struct wait_graph *graph, const struct cause *cause)
{
    VEC(int) ranks = { 0 };

    VEC_EACH (vertex, &cause->culprits) {
        if (waits_for_ranks(graph, party_at(graph, *vertex)))
            VEC_PUSH(&ranks, party_at(graph, *vertex).process->rank);
    }
    fputs(ranks.count > 1 ? "ranks " : "rank ", out);
    ranges_print(out, ranks.items, ranks.count);
    fputs(ranks.count > 1 ? " wait for " : " waits for ", out);
    VEC_FREE(&ranks);
}

static void tell_straggler(FILE *out, const struct wait_graph *graph, const struct cause *cause)
{
    struct party rank = party_at(graph, *cause->culprits.items),
                 straggler = party_at(graph, cause->straggler);

    tell_waiters(out, graph, cause);
    phrase_party(out, graph, rank);
    if (straggler.thread == rank.thread) {
        fputs(", which", out);
    } else {
        fputs(", where ", out);
        phrase_party(out, graph, straggler);
    }
    phrase_place(out, straggler.thread);
    fputc(' ', out);
    phrase_wait(out, graph, cause->straggler);
}

/* A peer that is not seen has exited only if it cannot be on another node. */
static int find_lost_peer(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);
    const struct job_scope *scope = &graph->snapshot->scope;

    if (standing_of(graph, party.process).has_stranger)
        return NO_RANK;
    return thread_wait(party.thread)->reach <= REACH_JOB || scope->has_all_nodes
               ? standing_of(graph, party.process).lost_peer
               : NO_RANK;
}

char *ranks_summarise(const struct wait_graph *graph, const struct cause *cause)
{
    const struct process *first = party_at(graph, *cause->culprits.items).process;
    int lost = find_lost_peer(graph, *cause->culprits.items);
    struct text text;

    text_begin(&text);
    if (cause->straggler != NO_VERTEX && first->rank != NO_RANK && standing_has_peers(first)) {
        tell_straggler(text.out, graph, cause);
        return text_end(&text);
    }

    size_t next = tell_group(text.out, graph, cause, 0);
    if (lost != NO_RANK) {
        fprintf(text.out, ", but rank %d has exited", lost);
        return text_end(&text);
    }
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

    VEC_EACH (vertex, &cause->culprits)
        first = MIN(first, party_at(graph, *vertex).process->limit.due_at ?: DURATION_MAX);
    if (first < DURATION_MAX && first > graph->snapshot->history.read_at)
        VEC_PUSH(evidence,
                 alloc_format("the collective's own timeout would end the wait only in %s",
                              duration_format(first - graph->snapshot->history.read_at).text));
}
