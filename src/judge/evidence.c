#include "judge/evidence.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/doubt.h"
#include "judge/horizon.h"
#include "judge/phrase.h"
#include "judge/ranks.h"
#include "judge/stirring.h"
#include "model/noted.h"
#include "model/own_code.h"

#define MAX_THREADS_TOLD 8
#define MAX_CROWDS 3

static char *tell_thread(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);
    const struct thread *thread = party.thread;
    struct text text;
    FILE *out = text_begin(&text);

    naming_party(out, graph, party, NAMING_FULL);
    if (thread->state != THREAD_STOPPED)
        phrase_place(out, thread);
    fputc(' ', out);
    phrase_wait_in_full(out, graph, vertex);
    if (thread_wait(thread)->object && thread_wait(thread)->kind != WAIT_FILESYSTEM &&
        thread_wait(thread)->kind != WAIT_FILE_LOCK && !thread_wait(thread)->is_managed &&
        !thread_awaits_result(thread))
        fprintf(out, " [%s]", thread_wait(thread)->object);
    if (thread->state == THREAD_PARKED)
        fprintf(out, "; it has not moved for %s",
                duration_format(progress_still_for(graph->progress, thread)).text);
    return text_end(&text);
}

static void tell_threads(struct finding *finding, const struct wait_graph *graph)
{
    for (size_t i = 0; i < finding->threads.count && i < MAX_THREADS_TOLD; i++)
        VEC_PUSH(&finding->evidence,
                 tell_thread(graph, vertex_of_thread(graph, finding->threads.items[i])));
    if (finding->threads.count > MAX_THREADS_TOLD)
        VEC_PUSH(&finding->evidence, alloc_format("%zu more threads wait with them",
                                                  finding->threads.count - MAX_THREADS_TOLD));
}

/* Threads that wait at one line of the user's. */
struct crowd {
    size_t first; /* its vertex */
    const struct frame *own;
    size_t count;
    bool is_told; /* the summary has one more at that line */
    bool spans_processes;
};
typedef VEC(struct crowd) crowd_vec;

static void join_crowd(crowd_vec *crowds, const struct wait_graph *graph, size_t vertex,
                       bool is_told)
{
    struct party party = party_at(graph, vertex);
    const struct frame *own = stack_find_own(party.thread->stack, 0);

    if (!own)
        return;
    VEC_EACH (crowd, crowds) {
        if (crowd->own->line == own->line && crowd->own->file == own->file &&
            crowd->own->function == own->function) {
            crowd->count += !is_told;
            crowd->spans_processes |= party_at(graph, crowd->first).process != party.process;
            return;
        }
    }
    if (crowds->count < MAX_THREADS_TOLD)
        VEC_PUSH(crowds, (struct crowd){ vertex, own, !is_told, is_told, false });
}

static char *tell_crowd(const struct wait_graph *graph, const struct crowd *crowd)
{
    AUTO(subject_clear) struct subject first = subject_at(graph, crowd->first);
    size_t more = crowd->count - !crowd->is_told;
    const char *noun = crowd->spans_processes ? (more == 1 ? "process" : "processes")
                                              : (more == 1 ? "thread" : "threads");
    struct text text;
    FILE *out = text_begin(&text);

    if (crowd->own->file && crowd->own->line)
        fprintf(out, "%s:%u: ", text_basename(crowd->own->file), crowd->own->line);
    else
        fprintf(out, "in %s: ", crowd->own->function ?: crowd->own->file);
    if (crowd->is_told) {
        fprintf(out, "%zu more %s %s there", more, noun, more == 1 ? "waits" : "wait");
    } else {
        if (more > 0)
            fprintf(out, "each of %zu %s", more + 1,
                    crowd->spans_processes ? "processes" : "threads");
        else
            phrase_subject(out, graph, &first);
        fputc(' ', out);
        phrase_wait(out, graph, &first);
    }
    return text_end(&text);
}

/* Who else of the user's waits. A library's idle threads say nothing. */
static void tell_crowds(struct finding *finding, const struct wait_graph *graph,
                        const vertex_vec *told)
{
    AUTO_VEC crowd_vec crowds = { 0 };

    VEC_EACH (vertex, told)
        join_crowd(&crowds, graph, *vertex, true);
    VEC_EACH (tid, &finding->threads) {
        size_t vertex = vertex_of_thread(graph, *tid);

        if (!vertex_vec_has(told, vertex) && !thread_is_helper(party_at(graph, vertex).thread))
            join_crowd(&crowds, graph, vertex, false);
    }
    VEC_EACH (crowd, &crowds) {
        if (crowd->count > 0 && finding->context.count < MAX_CROWDS)
            VEC_PUSH(&finding->context, tell_crowd(graph, crowd));
    }
}

/* It takes over `line`, which may be NULL. */
static void remark(struct finding *finding, char *line)
{
    if (line) {
        VEC_PUSH(&finding->evidence, line);
        VEC_PUSH(&finding->context, alloc_string(line));
    }
}

/* With a queue or an event, the first question is what has become of its other side. */
static void tell_solitude(struct finding *finding, const struct wait_graph *graph,
                          const struct cause *cause)
{
    if (cause->kind != FINDING_ALL_BLOCKED || graph->snapshot->processes.count > 1)
        return;

    AUTO(subject_clear) struct subject subject = subject_at(graph, *cause->culprits.items);
    const struct process *process = subject.party.process;

    if (!subject.own || !subject_awaits_wakening(&subject) || process->tasks.count > 0)
        return;
    VEC_EACH (thread, &process->threads) {
        if (thread != subject.party.thread && thread_is_live(thread) &&
            (!thread->stack || stack_find_own(thread->stack, 0)))
            return;
    }
    VEC_PUSH(&finding->context, alloc_string("no other thread is in your code: whichever was to "
                                             "wake it has ended, is idle or was never started"));
}

static void tell_time(struct finding *finding, const struct wait_graph *graph)
{
    const struct progress *progress = graph->progress;

    if (progress->quiet_for >= progress->patience) {
        remark(finding, alloc_format("nothing in the job has made progress for %s",
                                     duration_format(progress->quiet_for).text));
    } else if (graph->discounts_ticks) {
        VEC_PUSH(&finding->evidence, stirring_describe(graph));
        VEC_PUSH(&finding->context,
                 alloc_format("for %s, the rest of the job has only woken and gone back to waiting",
                              duration_format(progress->stalled_for).text));
    } else {
        const struct thread *first =
            snapshot_thread(graph->snapshot, *finding->threads.items, NULL);

        VEC_PUSH(&finding->context,
                 alloc_format("it has not moved for %s",
                              duration_format(progress_still_for(progress, first)).text));
    }
}

static char *tell_horizon(const struct finding *finding, const struct wait_graph *graph,
                          const struct cause *cause)
{
    struct party watchdog =
        finding->spared_for ? horizon_find_watchdog(graph, cause) : (struct party){ 0 };
    struct text text;

    if (watchdog.process) {
        naming_party(text_begin(&text), graph, watchdog, NAMING_PLAIN);
        fprintf(text.out, " %s, and might break the deadlock, so the job is spared for another %s",
                watchdog.thread ? "keeps waking" : "has a timer",
                duration_format(finding->spared_for).text);
        return text_end(&text);
    }
    if (finding->confidence != CONFIDENCE_LIKELY ||
        (!graph->discounts_ticks && vertex_at(graph, graph->start)->hope != HOPE_CLOCK))
        return NULL;
    return alloc_format("libraries' threads still wake, but for %s they have checked no file or "
                        "connection, so they are taken for mere timers",
                        duration_format(graph->progress->horizon).text);
}

void evidence_fill(struct finding *finding, const struct wait_graph *graph,
                   const struct cause *cause, const vertex_vec *told)
{
    if (cause_is_of_ranks(cause)) {
        ranks_tell(graph, cause, NAMING_FULL, &finding->evidence);
        ranks_tell(graph, cause, NAMING_PLAIN, &finding->context);
    } else {
        tell_threads(finding, graph);
        tell_crowds(finding, graph, told);
        tell_solitude(finding, graph, cause);
    }
    tell_time(finding, graph);
    if (cause->kind == FINDING_COLLECTIVE_STALL && finding->confidence != CONFIDENCE_POSSIBLE)
        remark(finding, ranks_tell_timeout(graph, cause));
    remark(finding, tell_horizon(finding, graph, cause));
    if (finding->confidence == CONFIDENCE_POSSIBLE)
        VEC_PUSH(&finding->evidence, doubt_describe(graph, cause));
}
