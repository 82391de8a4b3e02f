/* IBM Spectrum LSF: sbatchd starts a `res` as the job's owner, and that starts the job's file. */
#include "base/text.h"
#include "sched/children.h"

static void find_jobs(struct node_jobs *node, const struct scheduler *self)
{
    VEC_EACH (process, &node->processes) {
        const struct node_process *parent = node_parent(node, process);

        if (parent && parent->daemon_of == self && parent->uid != process->uid &&
            text_matches(process->stat.name, "res"))
            process->daemon_of = self;
    }
    children_find_jobs(node, self);
}

const struct scheduler lsf_scheduler = {
    .name = "lsf",
    .daemon = "sbatchd",
    .env = { .mark = "LSB_JOBID",
             .id = "LSB_JOBID",
             .array_id = "LSB_JOBID",
             .task = "LSB_JOBINDEX",
             .user = "USER",
             .name = "LSB_JOBNAME",
             .queue = "LSB_QUEUE",
             .account = "LSB_PROJECT_NAME",
             .cpus = "LSB_DJOB_NUMPROC",
             .no_value = "0" },
    .has_unnamed_jobs = true,
    .find_jobs = find_jobs,
};
