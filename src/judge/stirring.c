#include "judge/stirring.h"

#include "base/text.h"
#include "judge/phrase.h"
#include "model/own_code.h"

#define MAX_NAMED 4

/* Counts one more, and says whether it is to be named. */
static bool begin_item(FILE *out, size_t *count)
{
    if (++*count > MAX_NAMED)
        return false;
    fputs(*count > 1 ? ", " : "", out);
    return true;
}

static void tell_tasks(FILE *out, const struct process *process, size_t *count)
{
    VEC_EACH (task, &process->tasks) {
        const struct frame *frame = stack_find_own(task->stack, 0);

        if (frame && task_is_timed(process, task) && begin_item(out, count))
            fprintf(out, "%s in %s", task->name, frame->function ?: "?");
    }
}

static void tell_threads(FILE *out, const struct wait_graph *graph, const struct process *process,
                         size_t *count)
{
    VEC_EACH (thread, &process->threads) {
        if (thread_counts(thread) && progress_has_stirred(graph->progress, thread) &&
            begin_item(out, count)) {
            naming_party(out, graph, (struct party){ process, thread }, NAMING_FULL);
            phrase_place(out, thread);
        }
    }
}

char *stirring_describe(const struct wait_graph *graph)
{
    struct text text;
    FILE *out = text_begin(&text);
    size_t count = 0;

    fprintf(out, "for %s the job has only ticked; what still stirs: ",
            duration_format(graph->progress->stalled_for).text);
    VEC_EACH (process, &graph->snapshot->processes) {
        size_t before = count;

        /* The user's own tasks say more than the threads that run them. */
        tell_tasks(out, process, &count);
        if (count == before)
            tell_threads(out, graph, process, &count);
    }
    if (count > MAX_NAMED)
        fprintf(out, " and %zu more", count - MAX_NAMED);
    if (count == 0)
        fputs("short-lived threads or processes", out);
    return text_end(&text);
}
