#include "judge/wording.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "judge/advice.h"
#include "judge/blame.h"
#include "judge/doubt.h"
#include "judge/horizon.h"
#include "judge/origin.h"
#include "judge/phrase.h"
#include "judge/ranks.h"
#include "judge/stirring.h"
#include "model/noted.h"
#include "model/own_code.h"

#define MAX_THREADS_TOLD 8

static void summarise_exit(FILE *out, const struct wait_graph *graph, const struct cause *cause)
{
    const struct process *process = cause_exiting_process(graph, cause);

    phrase_party(out, graph, (struct party){ process, NULL });
    fputs(process->phase == PHASE_MAIN_RETURNED ? " has finished its main program but cannot exit: "
                                                : " is exiting but cannot finish: ",
          out);
}

static void summarise_rest(FILE *out, const struct wait_graph *graph)
{
    fputs(graph->progress->quiet_for < graph->progress->patience && graph->discounts_ticks
              ? ", and the job only ticks"
              : ", and nothing in the job makes progress",
          out);
}

/* The wait of a task says more than that of the idle thread that would run it. */
static bool summarise_task(FILE *out, const struct wait_graph *graph, const struct place *place)
{
    const struct process *process = party_at(graph, vertex_of_thread(graph, place->tid)).process;

    if (!process || !place->task)
        return false;
    VEC_EACH (task, &process->tasks) {
        if (task->wait.kind == WAIT_NONE || task->thread || strcmp(task->name, place->task) != 0)
            continue;
        fprintf(out, "%s of ", task->name);
        phrase_party(out, graph, (struct party){ process, NULL });
        if (task->wait.call)
            fprintf(out, " waits in %s", task->wait.call);
        else if (task->wait.kind == WAIT_COND)
            fputs(" waits to be woken", out);
        else
            fprintf(out, " %s", wait_phrase(task->wait.kind));
        if (task->wait.object)
            fprintf(out, " (%s)", task->wait.object);
        summarise_rest(out, graph);
        return true;
    }
    return false;
}

/* Follows the first culprit's wait. No ownership singles it out, so the others are named too. */
static void summarise_dead_ends(FILE *out, const struct wait_graph *graph,
                                const struct cause *cause)
{
    const struct thread *first = party_at(graph, cause->culprits.items[0]).thread;
    size_t others = cause->culprits.count - 1;

    if (!phrase_leads_on(graph, cause->culprits.items[0]) && !stack_find_own(first->stack, 0))
        phrase_place(out, first);
    if (others == 0 && cause->kind == FINDING_ALL_BLOCKED)
        summarise_rest(out, graph);
    if (others == 0)
        return;

    fputs(", and ", out);
    phrase_party(out, graph, party_at(graph, cause->culprits.items[1]));
    if (others == 2) {
        fputs(" and ", out);
        phrase_party(out, graph, party_at(graph, cause->culprits.items[2]));
    } else if (others > 2) {
        fprintf(out, " and %zu more threads", others - 1);
    }
    fputs(others == 1 ? " waits too" : " wait too", out);
}

static char *summarise(const struct finding *finding, const struct wait_graph *graph,
                       const struct cause *cause)
{
    size_t first = cause->culprits.items[0];
    struct party process = { party_at(graph, first).process, NULL };
    struct text text;
    FILE *out = text_begin(&text);

    if (origin_summarise(out, graph, cause) ||
        (cause->kind == FINDING_ALL_BLOCKED && finding->blame.count > 0 &&
         summarise_task(out, graph, finding->blame.items)))
        return text_end(&text);
    if (cause->kind == FINDING_SHUTDOWN_HANG) {
        summarise_exit(out, graph, cause);
    } else if (cause->kind == FINDING_CRASH_HANDLER_HANG) {
        phrase_party(out, graph, process);
        fputs(" has crashed and is stuck in its crash handler: ", out);
    } else if (cause->kind == FINDING_FINALIZER_HANG) {
        phrase_party(out, graph, process);
        fputs(" is held up by a finalizer: ", out);
    }
    phrase_chain(out, graph, first);
    if (cause->kind == FINDING_SHUTDOWN_HANG || cause->kind == FINDING_ALL_BLOCKED)
        summarise_dead_ends(out, graph, cause);
    if (cause->kind == FINDING_STOPPED)
        fputs(", and the rest of the job waits for it", out);
    return text_end(&text);
}

static char *tell_thread(const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);
    const struct thread *thread = party.thread;
    struct text text;
    FILE *out = text_begin(&text);

    phrase_party(out, graph, party);
    if (thread->state != THREAD_STOPPED)
        phrase_place(out, thread);
    fputc(' ', out);
    phrase_wait(out, graph, vertex);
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

static void tell_horizon(struct finding *finding, const struct wait_graph *graph,
                         const struct cause *cause)
{
    struct party watchdog =
        finding->spared_for ? horizon_find_watchdog(graph, cause) : (struct party){ 0 };
    struct text text;

    if (watchdog.process) {
        phrase_party(text_begin(&text), graph, watchdog);
        fprintf(text.out, " %s, which may be a watchdog, so the job is not ended for another %s",
                watchdog.thread ? "keeps waking" : "has a timer",
                duration_format(finding->spared_for).text);
        VEC_PUSH(&finding->evidence, text_end(&text));
    } else if (finding->confidence == CONFIDENCE_LIKELY &&
               (graph->discounts_ticks || vertex_at(graph, graph->start)->hope == HOPE_CLOCK)) {
        VEC_PUSH(&finding->evidence,
                 alloc_format("only libraries' threads wake, and in a horizon of %s they have "
                              "looked at nothing outside the job",
                              duration_format(graph->progress->horizon).text));
    }
}

void wording_fill(struct finding *finding, const struct wait_graph *graph,
                  const struct cause *cause)
{
    finding->advice = alloc_string(origin_advice(graph, cause) ?: advice_for(cause->kind));
    blame_cause(finding, graph, cause);
    if (cause_is_of_ranks(cause)) {
        finding->summary = ranks_summarise(graph, cause);
        ranks_tell(graph, cause, MAX_THREADS_TOLD, &finding->evidence);
    } else {
        finding->summary = summarise(finding, graph, cause);
        tell_threads(finding, graph);
    }
    blame_lead_summary(finding);
    if (graph->progress->quiet_for >= graph->progress->patience)
        VEC_PUSH(&finding->evidence,
                 alloc_format("nothing in the job has made progress for %s",
                              duration_format(graph->progress->quiet_for).text));
    if (cause->kind == FINDING_COLLECTIVE_STALL && finding->confidence != CONFIDENCE_POSSIBLE)
        ranks_tell_timeout(graph, cause, &finding->evidence);
    if (graph->discounts_ticks && graph->progress->quiet_for < graph->progress->patience)
        VEC_PUSH(&finding->evidence, stirring_describe(graph));
    tell_horizon(finding, graph, cause);
    if (finding->confidence == CONFIDENCE_POSSIBLE)
        VEC_PUSH(&finding->evidence, doubt_describe(graph, cause));
}
