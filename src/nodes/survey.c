#include "nodes/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "format/snapshot.h"
#include "os/proc.h"
#include "render/describe.h"
#include "sched/node_jobs.h"

static bool parse_ids(const string_vec *ids)
{
    VEC_EACH (id, ids) {
        if (!locate_parse(*id, &(struct typed_id){ 0 })) {
            diag_say("--job '%s': expected a job's id, such as 42, or a task's, such as 42_7 or "
                     "42.7",
                     *id);
            return false;
        }
    }
    return true;
}

static void locate_all(struct survey *survey, const string_vec *ids)
{
    AUTO(control_clear) struct control control = { 0 };

    VEC_EACH (id, ids) {
        struct typed_id typed;

        locate_parse(*id, &typed);

        AUTO_FREE char *failure = locate_job(&control, &typed, &survey->jobs);
        if (failure)
            diag_say("job %s: %s", *id, failure);
        survey->is_incomplete |= failure != NULL;
    }
}

bool survey_begin(struct survey *survey, const string_vec *ids, const string_vec *options,
                  duration watch_limit)
{
    if (!parse_ids(ids))
        return false;
    locate_all(survey, ids);
    survey->catalog = catalog_new();

    /* The nodes are taken to have it where this host does. */
    VEC_PUSH(&survey->command,
             proc_link(AT_FDCWD, "/proc/self/exe") ?: alloc_string(program_invocation_name));
    VEC_PUSH(&survey->command, alloc_string(PROBE_COMMAND));
    VEC_EACH (option, options)
        VEC_PUSH(&survey->command, alloc_string(*option));
    survey->probes = (struct probes){ &survey->command, .watch_limit = watch_limit };
    return survey->jobs.count > 0 && probes_start(&survey->probes, &survey->jobs);
}

/* A probe is believed only about the jobs that it was asked about. */
static const struct located_job *find_job(const struct survey *survey, const struct probe *probe,
                                          const struct job_identity *claimed)
{
    AUTO_FREE char *handle =
        alloc_format("%s%s%s", claimed->id ?: "", claimed->task ? "." : "", claimed->task ?: "");

    VEC_EACH (job, &survey->jobs) {
        VEC_EACH (part, &job->parts) {
            if (strcmp(part->handle, handle) == 0 && strcmp(part->node, probe->part->node) == 0 &&
                job->owner == probe->job->owner)
                return job;
        }
    }
    return NULL;
}

struct look {
    struct survey *survey;
    struct gathering *gathering;
    struct timespec time;
    struct labels answered;               /* the names of probes */
    VEC(const struct located_job *) jobs; /* as the gathering has them */
};

/* All nodes were asked at once, whatever their clocks say. */
static void take_part(struct look *look, const struct probe *probe, struct report *report)
{
    struct snapshot *snapshot = &report->snapshot;
    const struct located_job *job = find_job(look->survey, probe, &snapshot->job);
    struct job_identity identity;

    if (!job)
        return;
    identity = job_identity_copy_names(&job->identity);
    if (identity.leader_id)
        alloc_replace(&identity.id, TAKE(snapshot->job.id));
    job_identity_clear(&snapshot->job);
    snapshot->job = identity;
    snapshot->time = look->time;
    gather_add(report, look->gathering);
    if (look->gathering->jobs.count > look->jobs.count)
        VEC_PUSH(&look->jobs, job);
}

/* Returns NULL, or why the node counts as silent, which the caller owns. */
static char *read_answer(struct look *look, const struct probe *probe)
{
    if (probe_is_silent(probe))
        return string_vec_join(&probe->failures, "; ");

    AUTO_FCLOSE FILE *file = alloc_checked(fmemopen(probe->heard.items, probe->heard.count, "r"));
    AUTO(input_clear)
    struct input input = { file, &snapshot_document, .catalog = look->survey->catalog };
    struct report report;

    for (enum input_result result; (result = input_next(&input, &report)) != INPUT_END;) {
        if (result == INPUT_FAULT)
            return alloc_format("its answer cannot be read: %s", input.fault);
        if (result == INPUT_REPORT) {
            take_part(look, probe, &report);
            report_clear(&report);
        }
    }
    return NULL;
}

static void read_answers(struct look *look)
{
    struct survey *survey = look->survey;

    VEC_EACH (probe, &survey->probes.all) {
        const char *node = probe->part->node;
        AUTO_FREE char *name = probes_name(probe->job, probe->part);
        AUTO_FREE char *silence = read_answer(look, probe);

        if (silence && !labels_have(&survey->named_silent, node))
            diag_say("cannot look at %s: %s", node, silence);
        if (silence)
            labels_add(&survey->named_silent, node);
        else
            labels_add(&look->answered, name);
        survey->is_incomplete |= silence != NULL;
    }
}

/* By the scheduler's names for them, and with those on which the job has no process. */
static bool list_answered(const struct look *look, const struct located_job *job,
                          struct labels *nodes)
{
    bool has_all = true;

    labels_clear(nodes);
    VEC_EACH (part, &job->parts) {
        AUTO_FREE char *name = probes_name(job, part);

        if (labels_have(&look->answered, name))
            labels_add(nodes, part->node);
        else
            has_all = false;
    }
    return has_all;
}

static void say_if_missing(struct look *look, const struct located_job *job)
{
    AUTO(labels_clear) struct labels nodes = { 0 };
    AUTO_FREE char *id = describe_job_id(&job->identity);
    struct labels *named = &look->survey->named_missing;

    VEC_EACH (seen, &look->jobs) {
        if (*seen == job)
            return;
    }
    if (labels_have(named, id))
        return;
    labels_add(named, id);
    diag_say("job %s: %s", id,
             list_answered(look, job, &nodes) ? "it has no script or step running on its nodes"
                                              : "cannot tell what it does");
    look->survey->is_incomplete = true;
}

void survey_look(struct survey *survey, struct gathering *gathering)
{
    struct look look = { survey, gathering, .time = duration_to_timespec(duration_since_epoch()) };

    probes_ask(&survey->probes);
    read_answers(&look);
    clocks_compare(&gathering->clocks);
    for (size_t i = 0; i < look.jobs.count; i++) {
        gather_join(gathering, &gathering->jobs.items[i], INT64_MIN);
        list_answered(&look, look.jobs.items[i], &gathering->jobs.items[i].answered);
    }
    VEC_EACH (job, &survey->jobs)
        say_if_missing(&look, job);
    labels_clear(&look.answered);
    VEC_FREE(&look.jobs);
}

void survey_clear(struct survey *survey)
{
    probes_clear(&survey->probes);
    if (survey->catalog)
        catalog_free(survey->catalog);
    located_job_vec_clear(&survey->jobs);
    string_vec_clear(&survey->command);
    labels_clear(&survey->named_silent);
    labels_clear(&survey->named_missing);
}
