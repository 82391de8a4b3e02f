#include "sched/locate.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/labels.h"
#include "base/text.h"
#include "os/privilege.h"

#define MAX_DIGITS 10

/* Copies a number without its leading zeroes, and returns what follows it; or NULL. */
static const char *take_number(const char *text, char *number)
{
    size_t digits = strspn(text, "0123456789");

    if (digits == 0 || digits > MAX_DIGITS)
        return NULL;
    sprintf(number, "%llu", strtoull(text, NULL, 10));
    return text + digits;
}

bool locate_parse(const char *word, struct typed_id *typed)
{
    *typed = (struct typed_id){ 0 };

    const char *rest = take_number(word, typed->id);

    /* Grid Engine gives this as the task of a job that is no array. */
    if (rest && (!*rest || strcmp(rest, ".undefined") == 0))
        return true;
    if (!rest || !strchr("._+", *rest))
        return false;
    typed->mark = *rest;
    rest = take_number(rest + 1, typed->task);
    return rest && !*rest;
}

static bool has_id(const struct located_job *job, const char *id, const char *task)
{
    return strcmp(job->identity.id, id) == 0 && strcmp(job->identity.task ?: "", task ?: "") == 0;
}

struct located_job *locate_add(located_job_vec *jobs, const struct scheduler *scheduler,
                               const char *id, const char *task)
{
    VEC_EACH (job, jobs) {
        if (has_id(job, id, task))
            return job;
    }
    return VEC_PUSH(jobs,
                    (struct located_job){ .identity = { .scheduler = alloc_string(scheduler->name),
                                                        .id = alloc_string(id),
                                                        .task = alloc_string_or_null(task) } });
}

/* A login node may have the commands of two schedulers, of which only one is in use. */
static char *ask_schedulers(struct control *control, const struct typed_id *typed,
                            located_job_vec *found)
{
    AUTO(string_vec_clear) string_vec failures = { 0 };
    AUTO_FREE char *denial = NULL;

    for (const struct scheduler *const *row = sched_table; *row; row++) {
        if (!(*row)->remote)
            continue;

        struct job_record asker = { .state = RECORD_UNANSWERED, .scheduler = *row };
        AUTO_FREE char *words = (*row)->remote->locate(control, &asker, typed, found);
        if (!words)
            return NULL;
        located_job_vec_clear(found);
        if (asker.state == RECORD_ABSENT)
            denial = denial ?: TAKE(words);
        else if (!text_ends_with(words, PROGRAM_IS_MISSING))
            VEC_PUSH(&failures, TAKE(words));
    }
    if (denial)
        return TAKE(denial);
    return failures.count ? string_vec_join(&failures, "; ")
                          : alloc_string("neither Slurm's squeue nor Grid Engine's qstat is on "
                                         "PATH; on the job's node, give a process id instead");
}

/* An array's tasks differ only in where they run, so the scheduler is asked about one. */
static void describe(struct located_job *job, const struct job_record *record)
{
    AUTO(labels_clear) struct labels nodes = { 0 };
    struct job_identity *identity = &job->identity;
    char *queue = TAKE(identity->queue);

    control_copy_facts(identity, record);
    alloc_replace(&identity->queue, queue);
    VEC_EACH (part, &job->parts)
        labels_add(&nodes, part->node);
    identity->nodes = (int)nodes.names.count;
    alloc_replace(&identity->node_list,
                  identity->nodes > 1 ? labels_fold(&nodes, LABELS_AS_HOSTS) : NULL);
}

static bool is_listed(const located_job_vec *jobs, const struct job_identity *identity)
{
    VEC_EACH (job, jobs) {
        if (has_id(job, identity->id, identity->task))
            return true;
    }
    return false;
}

char *locate_job(struct control *control, const struct typed_id *typed, located_job_vec *jobs)
{
    AUTO(located_job_vec_clear) located_job_vec found = { 0 };
    AUTO(job_record_clear) struct job_record record = { 0 };
    char *failure = ask_schedulers(control, typed, &found);

    if (failure || found.count == 0)
        return failure;
    if (found.items->owner != getuid() && !privilege_is_held())
        return alloc_string("it is not yours; only its owner and root may look at it");
    if ((failure = control_find(control, &found.items->identity, &record)))
        return failure;
    VEC_EACH (job, &found) {
        if (is_listed(jobs, &job->identity))
            continue;
        describe(job, &record);
        VEC_PUSH(jobs, *job);
        *job = (struct located_job){ 0 };
    }
    return NULL;
}

void located_job_vec_clear(located_job_vec *jobs)
{
    VEC_EACH (job, jobs) {
        job_identity_clear(&job->identity);
        VEC_EACH (part, &job->parts) {
            free(part->node);
            free(part->handle);
        }
        VEC_FREE(&job->parts);
    }
    VEC_FREE(jobs);
}
