/* Reaching a running Grid Engine job from a login node: qstat finds it, and qrsh visits its nodes.
 */
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "sched/locate.h"
#include "sched/qstat_xml.h"

/* `instance` is the QUEUE@HOST of a row that names none. A parallel job has a row for each slot. */
static void add_row(located_job_vec *jobs, const struct typed_id *typed, const char *row,
                    const char *instance)
{
    AUTO_FREE char *id = qstat_xml_text(row, "JB_job_number"), *task = qstat_xml_text(row, "tasks");
    AUTO_FREE char *queue = qstat_xml_text(row, "queue_name") ?: alloc_string(instance ?: "");
    char *host = queue;

    /* The accounts and the spool give a job that is no array the task 1. */
    strsep(&host, "@");
    if (!host || !text_matches(id, typed->id) ||
        (typed->mark && strcmp(task ?: "1", typed->task) != 0))
        return;

    struct located_job *job = locate_add(jobs, &gridengine_scheduler, id, task);
    if (!job->identity.queue || strstr(row, "<master>MASTER<"))
        alloc_replace(&job->identity.queue, alloc_string(queue));
    VEC_EACH (part, &job->parts) {
        if (strcmp(part->node, host) == 0)
            return;
    }
    VEC_PUSH(&job->parts,
             (struct job_part){ alloc_string(host),
                                alloc_format("%s%s%s", id, task ? "." : "", task ?: "") });
}

static void add_rows(located_job_vec *jobs, const struct typed_id *typed, const char *xml,
                     const char *instance)
{
    for (char *row; (row = qstat_xml_next(&xml, "job_list")); free(row))
        add_row(jobs, typed, row, instance);
}

static char *locate(struct control *control, struct job_record *asker, const struct typed_id *typed,
                    located_job_vec *jobs)
{
    AUTO_FREE char *job = NULL, *rows = NULL;
    AUTO_FREE char *failure =
        control_run(control, asker, CONTROL_ARGV("qstat", "-xml", "-j", typed->id), &job);
    AUTO_FREE char *user = qstat_xml_text(job, "JB_owner"), *uid = qstat_xml_text(job, "JB_uid");

    if (job && strstr(job, "<unknown_jobs")) {
        asker->state = RECORD_ABSENT;
        return alloc_string("Grid Engine is running no such job");
    }
    if (failure || !user || !uid)
        return TAKE(failure) ?: alloc_string("qstat did not name the job's owner");
    if ((failure = control_run(control, asker, QSTAT_ROWS("t", user), &rows)))
        return TAKE(failure);

    const char *rest = rows;
    for (char *group; (group = qstat_xml_next(&rest, "Queue-List")); free(group)) {
        AUTO_FREE char *instance = qstat_xml_text(group, "name");

        add_rows(jobs, typed, group, instance);
    }
    add_rows(jobs, typed, rest, NULL);
    VEC_EACH (found, jobs)
        found->owner = (uid_t)strtoul(uid, NULL, 10);
    asker->state = RECORD_ABSENT;
    return jobs->count ? NULL : alloc_string("it is not running");
}

/* It is a job of its own, since `qrsh -inherit` would take a slot that the job's next task needs.
 */
static void word_launch(const struct job_part *part, string_vec *argv)
{
    static const char *const words[] = { "-now", "y", "-noshell", "-N", "hangdog", "-l" };

    ARRAY_EACH (word, words)
        VEC_PUSH(argv, alloc_string(*word));
    VEC_PUSH(argv, alloc_format("h=%s", part->node));
}

const struct remote_commands gridengine_remote = {
    .locate = locate,
    .launcher = "qrsh",
    .word_launch = word_launch,
    .launch_delay = 15 * SECOND, /* the usual schedule_interval */
};
