#include "act/script_name.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "judge/judge.h"

#define SPOOLED_SCRIPTS "*/slurm_script|*/job_scripts/[0-9]*"

static void *copy_array(struct renamed *renamed, const void *items, size_t count, size_t size)
{
    void *copy = *VEC_PUSH(&renamed->copies, alloc_zeroed(count + 1, size));

    return count ? memcpy(copy, items, count * size) : copy;
}

static const struct stack *rename_in_stack(struct renamed *renamed, const struct stack *stack,
                                           const char *name)
{
    struct stack *copy = copy_array(renamed, stack, 1, sizeof *stack);
    struct frame *frames = copy_array(renamed, stack->frames, stack->count, sizeof *frames);

    for (size_t i = 0; i < stack->count; i++) {
        if (text_matches(frames[i].file, SPOOLED_SCRIPTS))
            frames[i].file = name;
    }
    copy->frames = frames;
    return copy;
}

static void rename_in_command(struct renamed *renamed, string_vec *words, const char *name)
{
    words->items = copy_array(renamed, words->items, words->count, sizeof *words->items);
    VEC_EACH (word, words) {
        if (text_matches(*word, SPOOLED_SCRIPTS))
            *word = (char *)name;
    }
}

static void rename_in_process(struct renamed *renamed, struct process *process, const char *name)
{
    const struct job_identity *job = &renamed->report.snapshot.job;
    bool is_script = strcmp(process->name, "slurm_script") == 0 ||
                     (job->id && strcmp(process->name, job->id) == 0);

    rename_in_command(renamed, &process->input.argv, name);
    process->threads.items =
        copy_array(renamed, process->threads.items, process->threads.count, sizeof(struct thread));
    VEC_EACH (thread, &process->threads) {
        if (thread->stack)
            thread->stack = rename_in_stack(renamed, thread->stack, name);
        if (is_script && strcmp(thread->name, process->name) == 0)
            snprintf(thread->name, sizeof thread->name, "%s", name);
    }
    if (is_script)
        snprintf(process->name, sizeof process->name, "%s", name);
}

/* Only the words may change. */
static bool take_over(struct judgement *again, const struct judgement *first)
{
    if (again->findings.count != first->findings.count)
        return false;
    for (size_t i = 0; i < again->findings.count; i++) {
        struct finding *finding = &again->findings.items[i];

        if (finding->kind != first->findings.items[i].kind ||
            finding->confidence != first->findings.items[i].confidence)
            return false;
        finding->fingerprint = first->findings.items[i].fingerprint;
    }
    return true;
}

void script_name_apply(struct renamed *renamed, const struct responder *responder,
                       const struct report *report)
{
    const char *path = report->snapshot.job.script ?: report->snapshot.job.name;
    struct snapshot *snapshot = &renamed->report.snapshot;

    *renamed = (struct renamed){ .report = *report };
    if (!report->snapshot.job.scheduler || !path || !*text_basename(path))
        return;
    rename_in_command(renamed, &snapshot->job.command, text_basename(path));
    snapshot->processes.items = copy_array(renamed, snapshot->processes.items,
                                           snapshot->processes.count, sizeof(struct process));
    VEC_EACH (process, &snapshot->processes)
        rename_in_process(renamed, process, text_basename(path));
    renamed->judgement = judge(snapshot, &report->judgement, responder->policy->patience);
    if (take_over(&renamed->judgement, &report->judgement))
        renamed->report.judgement.findings = renamed->judgement.findings;
    else
        renamed->report = *report;
}

void script_name_clear(struct renamed *renamed)
{
    judgement_clear(&renamed->judgement);
    VEC_EACH (copy, &renamed->copies)
        free(*copy);
    VEC_FREE(&renamed->copies);
}
