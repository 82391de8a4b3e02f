#include "sched/control.h"

#include <string.h>

#include "base/alloc.h"

#define SILENCE_REMEMBERED (2 * MINUTE)

bool control_is_silent(const struct control *control, const char *name)
{
    for (size_t i = 0; control && i < control->silent.count; i++) {
        if (strcmp(control->silent.items[i].name, name) == 0 &&
            duration_now() < control->silent.items[i].until)
            return true;
    }
    return false;
}

void control_note_silence(struct control *control, const char *name)
{
    if (control)
        VEC_PUSH(&control->silent, { alloc_string(name), duration_now() + SILENCE_REMEMBERED });
}

char *control_run(struct control *control, const struct job_record *record, struct program program,
                  char **output)
{
    const char *name = *program.argv;

    if (control_is_silent(control, name))
        return alloc_format("%s did not answer a moment ago", name);
    program.unset = record ? record->scheduler->commands->unset : NULL;
    program.kept = record ? record->scheduler->commands->kept : NULL;

    AUTO(program_result_clear) struct program_result result = program_run(&program);
    if (result.timed_out)
        control_note_silence(control, name);
    if (output)
        *output = TAKE(result.output);
    return TAKE(result.failure);
}

/* A list, a range, an option or a job's name would make a command reach other jobs. */
static bool is_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");

    return digits > 0 && digits <= 10 && !text[digits];
}

char *control_find(struct control *control, const struct job_identity *job,
                   struct job_record *record)
{
    const struct scheduler *scheduler = sched_find(job->scheduler);
    const char *id = job->own_id ?: job->id;

    /* An array's task may have the array's own id, so only the task's number sets it apart. */
    bool is_task = job->task && job->id && strcmp(id, job->id) == 0;

    job_record_clear(record);
    record->asked_at = duration_now();
    if (!scheduler || !scheduler->commands || !id || !is_number(id) ||
        (is_task && !is_number(job->task)))
        return NULL;

    record->state = RECORD_UNANSWERED;
    record->scheduler = scheduler;
    record->id = alloc_string(id);
    record->task = is_task ? alloc_string(job->task) : NULL;

    char *failure = scheduler->commands->describe(control, record);
    if (control) {
        control->has_asked = true;
        control->outage = control->outage ?: alloc_string_or_null(failure);
    }
    return failure;
}

static bool is_same_host(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");

    return length == strcspn(b, ".") && strncasecmp(a, b, length) == 0;
}

bool control_runs_on(struct control *control, struct job_record *record, const char *host)
{
    if (record->state != RECORD_RUNNING)
        return false;
    if (record->hosts.count == 0 && record->scheduler->commands->list_hosts)
        free(record->scheduler->commands->list_hosts(control, record));
    VEC_EACH (known, &record->hosts) {
        if (is_same_host(*known, host))
            return true;
    }
    return false;
}

void control_copy_facts(struct job_identity *job, const struct job_record *record)
{
    const struct job_identity *facts = &record->facts;

    alloc_replace(&job->user, alloc_string_or_null(facts->user));
    alloc_replace(&job->name, alloc_string(facts->name ?: ""));
    alloc_replace(&job->queue, alloc_string_or_null(facts->queue));
    alloc_replace(&job->account, alloc_string_or_null(facts->account));
    alloc_replace(&job->script, alloc_string_or_null(facts->script));
    job->cpus = facts->cpus;
    job->gpus = facts->gpus;
    job->nodes = facts->nodes;
    job->is_interactive = facts->is_interactive;
    job->is_scriptless = facts->is_scriptless;
    alloc_replace(&job->leader_id, alloc_string_or_null(facts->leader_id));
    alloc_replace(&job->node_list,
                  facts->nodes > 1 ? alloc_string_or_null(facts->node_list) : NULL);
}

void job_record_clear(struct job_record *record)
{
    free(record->id);
    free(record->task);
    free(record->handle);
    job_identity_clear(&record->facts);
    free(record->directory);
    string_vec_clear(&record->hosts);
    string_vec_clear(&record->emptied);
    free(record->note);
    *record = (struct job_record){ 0 };
}

void control_clear(struct control *control)
{
    VEC_EACH (silent, &control->silent)
        free(silent->name);
    VEC_FREE(&control->silent);
    alloc_replace(&control->outage, NULL);
}
