#include "judge/explain.h"

#include <string.h>

#include "base/alloc.h"
#include "base/signal_names.h"
#include "base/text.h"
#include "judge/device.h"
#include "judge/doubt.h"
#include "judge/phrase.h"
#include "judge/wait_graph.h"
#include "model/noted.h"

#define MAX_THREADS 24 /* that are not alike */
#define MAX_FRAMES 8

/* The rows of the table in docs/verdicts.md. A kill is an edge of the graph, and so no `way`. */
static const struct {
    const char *name;
    unsigned ways;
} rows[] = {
    { "a clock", 1U << WAY_CLOCK | 1U << WAY_UNREAD_TIMEOUT },
    { "a limit", 1U << WAY_LIMIT | 1U << WAY_TIMER | 1U << WAY_GIVE_UP },
    { "a loop", 1U << WAY_TICKS | 1U << WAY_DEVICE },
    { "a stranger", 1U << WAY_OUTSIDE | 1U << WAY_CLOSED },
    { "a signal", 1U << WAY_SIGNAL | 1U << WAY_CONTINUE },
    { "the unseen", 1U << WAY_UNREAD | 1U << WAY_OTHER_NODES | 1U << WAY_UNSEEN_MESSAGES |
                        1U << WAY_HIDDEN_CHILD },
};

static const char *const hopes[] = {
    [HOPE_NONE] = "Who holds what proves that the chain cannot move.",
    [HOPE_SLIGHT] = "Only the job itself could move the chain, and it shows no sign of that.",
    [HOPE_CLOCK] = "Only a clock could move the chain, and that counts until the horizon.",
    [HOPE_INTERRUPTION] = "The chain cannot move by itself, but something may interrupt it.",
    [HOPE_SOME] = "Something may yet move the chain.",
    [HOPE_ALIVE] = "Something on the chain works, or sleeps until a deadline.",
};

static const char *const device_phrases[] = {
    [DEVICE_IDLE] = "is idle",
    [DEVICE_WAITING] = "runs a kernel on hardly any cores",
    [DEVICE_RUNNING] = "runs a kernel that shows no work",
    [DEVICE_UNKNOWN] = "has not been read",
    [DEVICE_WORKING] = "works",
};

/* A job's names may have line ends in them. */
static void end_line(FILE *out)
{
    fputc('\0', out);
}

#define say(out, ...) (fprintf(out, __VA_ARGS__), end_line(out))

static void tell_names(FILE *out, const char *key, const struct names *names, uint64_t bits,
                       size_t first)
{
    const char *lead = key;

    for (size_t i = first; i < names->count; i++) {
        if (bits >> (i - first) & 1 && names->items[i]) {
            fprintf(out, "%s%s", lead, names->items[i]);
            lead = ", ";
        }
    }
}

/* In the words of a rule's file. */
static void tell_notes(FILE *out, const note_vec *notes)
{
    VEC_EACH (note, notes) {
        fprintf(out, "    rule [%s]", note->rule ?: "");
        tell_names(out, " disregard = ", &disregard_names, note->disregards, 0);
        tell_names(out, " signals = ", &signal_names, note->signals, 1);
        tell_names(out, " waits-for = ", &awaited_names, 1U << note->awaits, 0);
        tell_names(out, " way-out = ", &opening_names, 1U << note->opens, 0);
        if (note->why && !note->opens)
            fprintf(out, " closes no way out, since %s", note->why);
        end_line(out);
    }
}

/* The names and files are those that a rule would match. */
static void tell_frames(FILE *out, const struct thread *thread)
{
    const struct stack *stack = thread->calls ?: thread->stack;
    bool is_managed = stack_find_kind(stack, FRAME_MANAGED);
    size_t told = 0;

    for (size_t i = 0; stack && i < stack->count && told < MAX_FRAMES; i++) {
        const struct frame *frame = &stack->frames[i];
        const char *file = frame->module && !is_managed ? frame->module->path : frame->file;

        if (frame_is_system(frame) || frame->inlined ||
            is_managed != (frame->kind == FRAME_MANAGED))
            continue;
        say(out, "    in %s%s%s", frame->function ?: "?", file ? " of " : "", file ?: "");
        told++;
    }
}

static void tell_thread(FILE *out, const struct wait_graph *graph, size_t vertex, size_t alike)
{
    struct party party = party_at(graph, vertex);

    fputs("  ", out);
    naming_party(out, graph, party, NAMING_FULL);
    if (alike > 0)
        fprintf(out, ", like %zu more,", alike);
    fprintf(out, " is %s: it ", thread_state_names.items[party.thread->state]);
    phrase_wait_in_full(out, graph, vertex);
    end_line(out);
    tell_frames(out, party.thread);
    if (party.thread->role != ROLE_APPLICATION)
        say(out, "    to %s, it is a %s thread", party.process->runtime ?: "its runtime",
            thread_role_names.items[party.thread->role]);
    if (party.thread->errand)
        say(out, "    in its turns it %s", party.thread->errand);
    else if (party.thread->history.followed_for)
        say(out, "    for %s its turns have looked at nothing outside the job",
            duration_format(party.thread->history.followed_for).text);
    tell_notes(out, &party.thread->notes);
    if (party.thread->tid == party.process->sample.live_tid && party.process->devices.is_open)
        say(out, "    its GPU %s", device_phrases[device_state(party.process)]);
    if (party.thread->tid == party.process->sample.live_tid)
        tell_notes(out, &party.process->notes);
}

static bool are_alike(const struct thread *a, const struct thread *b)
{
    return a->stack && a->stack == b->stack && a->calls == b->calls && a->state == b->state;
}

static void tell_threads(FILE *out, const struct wait_graph *graph, const vertex_vec *vertices)
{
    struct {
        size_t vertex, alike;
    } groups[MAX_THREADS];
    size_t count = 0, left_out = 0;

    VEC_EACH (vertex, vertices) {
        size_t i = 0;

        while (i < count && !are_alike(party_at(graph, groups[i].vertex).thread,
                                       party_at(graph, *vertex).thread))
            i++;
        if (i < count)
            groups[i].alike++;
        else if (count < MAX_THREADS)
            groups[count++] = (__typeof__(*groups)){ *vertex, 0 };
        else
            left_out++;
    }
    for (size_t i = 0; i < count; i++)
        tell_thread(out, graph, groups[i].vertex, groups[i].alike);
    if (left_out > 0)
        say(out, "  and %zu more threads", left_out);
}

static bool tell_ways(FILE *out, const struct wait_graph *graph, const vertex_vec *chain,
                      unsigned ways)
{
    VEC_EACH (vertex, chain) {
        struct party party = party_at(graph, *vertex);

        for (enum way_out way = WAY_CLOSED; way < WAYS_OUT; way++) {
            if (ways >> way & 1 && (way == WAY_CLOSED || way_out_is_open(graph, party, way)) &&
                (party.thread->state != THREAD_ACTIVE || graph->discounts_ticks) &&
                doubt_tell_way(out, graph, party, way))
                return true;
        }
    }
    return false;
}

static void tell_row(FILE *out, const char *name, char *words)
{
    say(out, "  %-12s%s%s", name, *words ? "open: " : "closed", words);
    free(words);
}

static bool has_vertex(const vertex_vec *vertices, size_t wanted)
{
    VEC_EACH (vertex, vertices) {
        if (*vertex == wanted)
            return true;
    }
    return false;
}

static void tell_ways_out(FILE *out, const struct wait_graph *graph, const vertex_vec *chain)
{
    struct text text;

    say(out, "The ways out:");
    ARRAY_EACH (row, rows) {
        if (!tell_ways(text_begin(&text), graph, chain, row->ways) && row->ways >> WAY_SIGNAL & 1 &&
            !has_vertex(chain, graph_find_source(&graph->solved, graph->start)))
            doubt_tell_off_chain(text.out, graph);
        tell_row(out, row->name, text_end(&text));
    }
}

/* If no thread gives the chain its life, a task does. */
static void tell_hope(FILE *out, const struct wait_graph *graph, const vertex_vec *chain)
{
    enum hope hope = vertex_at(graph, graph->start)->hope;

    VEC_EACH (vertex, chain) {
        if (hope == HOPE_ALIVE && vertex_at(graph, *vertex)->own_hope == HOPE_ALIVE) {
            fputs("On the chain, ", out);
            naming_party(out, graph, party_at(graph, *vertex), NAMING_FULL);
            say(out, " works, or sleeps until a deadline.");
            return;
        }
    }
    say(out, "%s", hopes[hope]);
}

static void tell_graph(FILE *out, const struct wait_graph *graph)
{
    vertex_vec reached = graph_walk(&graph->solved, graph->start, BOND_SHARED), chain = { 0 },
               rest = { 0 };
    AUTO_FREE bool *is_on_chain = alloc_zeroed(graph->solved.vertices.count, sizeof *is_on_chain);

    VEC_EACH (vertex, &reached) {
        is_on_chain[*vertex] = true;
        if (party_at(graph, *vertex).thread)
            VEC_PUSH(&chain, *vertex);
    }
    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        const struct thread *thread = party_at(graph, vertex).thread;

        if (thread && thread_is_live(thread) && !is_on_chain[vertex])
            VEC_PUSH(&rest, vertex);
    }
    say(out, "The chain of waits on which the job's end depends:");
    tell_threads(out, graph, &chain);
    if (rest.count > 0)
        say(out, "Off the chain:");
    tell_threads(out, graph, &rest);
    tell_ways_out(out, graph, &chain);
    tell_hope(out, graph, &chain);
    VEC_FREE(&reached);
    VEC_FREE(&chain);
    VEC_FREE(&rest);
}

static void tell_times(FILE *out, const struct snapshot *snapshot, const struct progress *progress)
{
    fprintf(out, "The patience is %s, and the horizon %s. ",
            duration_format(progress->patience).text, duration_format(progress->horizon).text);
    if (progress->active)
        fputs("The job is making progress.", out);
    else
        fprintf(out, "The job last made progress %s ago.",
                duration_format(progress->quiet_for).text);
    if (progress->stalled_for - progress->quiet_for >= SECOND)
        fprintf(out, " For %s that has been no more than ticks.",
                duration_format(progress->stalled_for).text);
    if (snapshot->files.paths)
        fprintf(out, " Its files last changed %s ago.",
                duration_format(progress->unchanged_for).text);
    end_line(out);
}

static void tell_verdict(FILE *out, const struct report *report, const struct progress *progress,
                         enum hope hope)
{
    const struct judgement *judgement = &report->judgement;
    const struct finding *first = judgement->findings.count ? judgement->findings.items : NULL;
    const char *doubt = first ? finding_doubt(first) : NULL;

    fprintf(out, "The verdict is %s", verdict_names.items[judgement->verdict]);
    if (doubt)
        fprintf(out, ", since %s", doubt + strlen(DOUBT));
    else if (!first && hope != HOPE_ALIVE && progress->quiet_for < progress->patience)
        fputs(", since the job has not been quiet for the patience", out);
    else if (!first && hope != HOPE_ALIVE && judgement->verdict != VERDICT_UNKNOWN)
        fputs(", since such a job may be meant to wait", out);
    say(out, ".");
}

static void tell_report(FILE *out, const struct report *report)
{
    const struct snapshot *snapshot = &report->snapshot;
    const struct progress progress = progress_measure(snapshot, snapshot->history.patience);
    AUTO(wait_graph_clear) struct wait_graph graph;

    wait_graph_build(&graph, snapshot, &progress);
    tell_times(out, snapshot, &progress);
    if (snapshot->history.suspended || snapshot->depth <= DEPTH_COUNTERS ||
        graph.start == NO_VERTEX || snapshot->event.kind == EVENT_ENDED) {
        say(out, "It %s.",
            snapshot->history.suspended ? "is suspended, which is no hang"
                                        : "has ended, or its waits were not read");
        tell_verdict(out, report, &progress, HOPE_ALIVE);
        return;
    }
    wait_graph_settle(&graph);
    tell_graph(out, &graph);
    tell_verdict(out, report, &progress, vertex_at(&graph, graph.start)->hope);
}

string_vec explain_report(const struct report *report)
{
    struct text text;
    string_vec lines = { 0 };

    tell_report(text_begin(&text), report);

    AUTO_FREE char *all = text_end(&text);
    for (size_t at = 0; at < text.size; at += strlen(all + at) + 1)
        VEC_PUSH(&lines, alloc_string(all + at));
    return lines;
}
