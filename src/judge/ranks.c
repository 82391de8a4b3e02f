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

#define GROUPS_IN_SUMMARY 2
#define FEW_GROUPS 5
#define MAX_GROUPS 8

static const char *const collective_names[COLLECTIVE_KINDS] = {
    "Broadcast", "Reduce", "AllGather", "ReduceScatter", "AllReduce",
};

static void tell_line(FILE *out, const struct subject *subject)
{
    const struct frame *own = subject->own;

    if (own && own->file && own->line)
        fprintf(out, " at %s:%u", text_basename(own->file), own->line);
    else
        phrase_place(out, subject->party.thread);
}

static void tell_collective(FILE *out, const struct wait_graph *graph, const struct subject *rank)
{
    struct standing standing = standing_of(graph, rank->party.process);
    bool is_on_device = rank->wait->kind == WAIT_DEVICE;

    if (standing.number && is_on_device)
        fprintf(out, "is in %s number %" PRIu64, collective_names[standing.kind], standing.number);
    else
        fprintf(out, "is in %s", (is_on_device ? rank->call : NULL) ?: rank->wait->call ?: "a collective");
}

/* Tells of the group that begins at culprit `first`, and returns where the next begins. */
static size_t tell_group(FILE *out, const struct wait_graph *graph, const struct cause *cause,
                         size_t first, enum naming naming)
{
    size_t vertex = cause->culprits.items[first], end = first;
    AUTO(subject_clear) struct subject rank = subject_at(graph, vertex);
    struct party party = rank.party;
    VEC(int) ranks = { 0 };

    for (; end < cause->culprits.count &&
           odd_rank_place(graph, cause->culprits.items[end]) == odd_rank_place(graph, vertex);
         end++)
        VEC_PUSH(&ranks, party_at(graph, cause->culprits.items[end]).process->rank);
    if (ranks.count == 1 || party.process->rank == NO_RANK) {
        naming_party(out, graph, party, naming);
    } else {
        fputs("each of ranks ", out);
        ranges_print(out, ranks.items, ranks.count);
    }
    VEC_FREE(&ranks);
    fputc(' ', out);
    if (waits_for_ranks(graph, party))
        tell_collective(out, graph, &rank);
    else
        phrase_wait(out, graph, &rank);
    tell_line(out, &rank);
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
    struct party rank = party_at(graph, *cause->culprits.items);
    AUTO(subject_clear) struct subject straggler = subject_at(graph, cause->straggler);

    tell_waiters(out, graph, cause);
    naming_party(out, graph, rank, NAMING_PLAIN);
    if (straggler.party.thread == rank.thread) {
        fputs(", which ", out);
    } else {
        fputs(straggler.party.process == rank.process ? ", where " : ", whose worker ", out);
        naming_party_from(out, graph, straggler.party, rank.process, NAMING_PLAIN);
        fputc(' ', out);
    }
    phrase_wait(out, graph, &straggler);
    tell_line(out, &straggler);
}

/* A peer that is not seen has exited only if it cannot be on another node. */
int ranks_find_lost(const struct wait_graph *graph, const struct cause *cause)
{
    struct party party = party_at(graph, *cause->culprits.items);
    const struct job_scope *scope = &graph->snapshot->scope;

    if (standing_of(graph, party.process).has_stranger)
        return NO_RANK;
    return thread_wait(party.thread)->reach <= REACH_JOB || scope->has_all_nodes
               ? standing_of(graph, party.process).lost_peer
               : NO_RANK;
}

void ranks_summarise(FILE *out, const struct wait_graph *graph, const struct cause *cause)
{
    const struct process *first = party_at(graph, *cause->culprits.items).process;
    int lost = ranks_find_lost(graph, cause);

    if (cause->straggler != NO_VERTEX && first->rank != NO_RANK && standing_has_peers(first)) {
        tell_straggler(out, graph, cause);
        return;
    }

    size_t next = tell_group(out, graph, cause, 0, NAMING_PLAIN);
    if (lost != NO_RANK) {
        fprintf(out, ", but rank %d has exited", lost);
        return;
    }
    if (next < cause->culprits.count) {
        fputs(", while ", out);
        next = tell_group(out, graph, cause, next, NAMING_PLAIN);
    }
    fputs(next < cause->culprits.count ? ", and no other rank moves" : ", and no message moves",
          out);
}

void ranks_tell(const struct wait_graph *graph, const struct cause *cause, enum naming naming,
                string_vec *lines)
{
    size_t skipped = naming == NAMING_PLAIN ? GROUPS_IN_SUMMARY : 0, next = 0;
    size_t limit = naming == NAMING_PLAIN ? FEW_GROUPS : MAX_GROUPS;

    for (size_t group = 0; next < cause->culprits.count && group < limit; group++) {
        struct text text;

        next = tell_group(text_begin(&text), graph, cause, next, naming);
        VEC_PUSH(lines, text_end(&text));
        if (group < skipped)
            free(lines->items[--lines->count]);
    }
    if (next < cause->culprits.count)
        VEC_PUSH(lines,
                 alloc_format("%zu more ranks wait elsewhere", cause->culprits.count - next));
}

char *ranks_tell_timeout(const struct wait_graph *graph, const struct cause *cause)
{
    duration first = DURATION_MAX;

    VEC_EACH (vertex, &cause->culprits)
        first = MIN(first, party_at(graph, *vertex).process->limit.due_at ?: DURATION_MAX);
    if (first == DURATION_MAX || first <= graph->snapshot->history.read_at)
        return NULL;
    return alloc_format("the collective's own timeout would end the wait only in %s",
                        duration_format(first - graph->snapshot->history.read_at).text);
}
