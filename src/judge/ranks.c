#include "judge/ranks.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/ranges.h"
#include "base/text.h"
#include "judge/odd_rank.h"
#include "judge/phrase.h"
#include "model/noted.h"
#include "model/own_code.h"

static void tell_collective(FILE *out, const struct thread *thread)
{
    const struct frame *own = stack_find_own(thread->stack, 0);

    fprintf(out, " is in %s", thread_wait(thread)->call ?: "a collective");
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
    if (thread_wait(party.thread)->kind == WAIT_COLLECTIVE) {
        tell_collective(out, party.thread);
    } else {
        phrase_place(out, party.thread);
        fputc(' ', out);
        phrase_wait(out, graph, vertex);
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

    VEC_EACH (vertex, &cause->culprits)
        first = MIN(first, party_at(graph, *vertex).process->limit.due_at ?: DURATION_MAX);
    if (first < DURATION_MAX && first > graph->snapshot->history.read_at)
        VEC_PUSH(evidence,
                 alloc_format("the collective's own timeout would end the wait only in %s",
                              duration_format(first - graph->snapshot->history.read_at).text));
}
