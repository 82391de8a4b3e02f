/* Reaching a running Slurm job from a login node: squeue finds it, and srun adds a step to it. */
#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/labels.h"
#include "base/text.h"
#include "sched/locate.h"

/* None of these holds any text of a job's own. */
static const char format[] =
    "--Format=JobID:|,ArrayJobID:|,ArrayTaskID:|,HetJobID:|,State:|,UserID:|,Partition:|,"
    "NodeList:|";

enum column {
    JOB_ID,
    ARRAY_ID,
    TASK,
    LEADER_ID,
    STATE,
    UID,
    PARTITION,
    NODE_LIST,
    COLUMNS
};

static bool is_given(const char *value)
{
    return isdigit((unsigned char)*value);
}

static bool split_row(char *line, const char **row)
{
    for (size_t i = 0; i < COLUMNS; i++)
        row[i] = strsep(&line, "|");
    return line;
}

/* After a dot comes a task, as hangdog prints it, or a step, which stands for its whole job. */
static bool is_wanted(const struct typed_id *typed, const char *const *row)
{
    if (typed->mark == '_' ||
        (typed->mark == '.' && is_given(row[TASK]) && strcmp(row[ARRAY_ID], typed->id) == 0))
        return strcmp(row[TASK], typed->task) == 0;
    return true;
}

static void add_row(located_job_vec *jobs, const char *const *row)
{
    AUTO(labels_clear) struct labels nodes = { 0 };
    bool is_task = is_given(row[TASK]);
    const char *id = row[is_task ? ARRAY_ID : is_given(row[LEADER_ID]) ? LEADER_ID : JOB_ID];
    struct located_job *job = locate_add(jobs, &slurm_scheduler, id, is_task ? row[TASK] : NULL);

    job->owner = (uid_t)strtoul(row[UID], NULL, 10);
    alloc_replace(&job->identity.queue, alloc_string(row[PARTITION]));
    if (is_task)
        alloc_replace(&job->identity.own_id, alloc_string(row[JOB_ID]));
    labels_unfold(&nodes, row[NODE_LIST], MAX_NODES);
    VEC_EACH (node, &nodes.names)
        VEC_PUSH(&job->parts, (struct job_part){ alloc_string(*node), alloc_string(row[JOB_ID]) });
}

/* `leader` is set if the id is a later component's, which lists none of the others. */
static char *list_rows(struct control *control, struct job_record *asker,
                       const struct typed_id *typed, located_job_vec *jobs, struct typed_id *leader)
{
    AUTO_FREE char *output = NULL;
    AUTO_FREE char *failure = control_run(control, asker,
                                          CONTROL_ARGV("squeue", "--noheader", "--all", "--array",
                                                       "--sort=i", format, "--jobs", typed->id),
                                          &output);
    const char *state = NULL, *row[COLUMNS];

    if (failure && !strstr(failure, "Invalid job id"))
        return TAKE(failure);
    for (char *rest = output, *line; (line = strsep(&rest, "\n"));) {
        if (!split_row(line, row) || !is_wanted(typed, row))
            continue;
        state = row[STATE];
        if (is_given(row[LEADER_ID]) && strcmp(row[LEADER_ID], typed->id) != 0)
            locate_parse(row[LEADER_ID], leader);
        else if (strcmp(state, "RUNNING") == 0)
            add_row(jobs, row);
    }
    asker->state = RECORD_ABSENT;
    if (jobs->count)
        return NULL;
    return state ? alloc_format("it is not running, but %s", state)
                 : alloc_string("Slurm is running no such job");
}

static char *locate(struct control *control, struct job_record *asker, const struct typed_id *typed,
                    located_job_vec *jobs)
{
    struct typed_id leader = { 0 };
    char *failure = list_rows(control, asker, typed, jobs, &leader);

    if (*leader.id)
        alloc_replace(&failure, list_rows(control, asker, &leader, jobs, &(struct typed_id){ 0 }));
    return failure;
}

/* The step shares all that the job has, so neither waits for the other. */
static void word_launch(const struct job_part *part, string_vec *argv)
{
    static const char *const words[] = {
        "--overlap",  "--nodes=1",       "--ntasks=1", "--ntasks-per-node=1", "--mem=0",
        "--mpi=none", "--cpu-bind=none", "--chdir=/",  "--job-name=hangdog",  "--quiet",
    };

    ARRAY_EACH (word, words)
        VEC_PUSH(argv, alloc_string(*word));
    VEC_PUSH(argv, alloc_format("--jobid=%s", part->handle));
    VEC_PUSH(argv, alloc_format("--nodelist=%s", part->node));
}

const struct remote_commands slurm_remote = {
    .locate = locate,
    .launcher = "srun",
    .word_launch = word_launch,
};
