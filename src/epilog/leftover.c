/* The look at what a job has left behind. */
#include "epilog/epilog.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "sched/leftovers.h"
#include "worker/environment.h"

/* Why --kill spares them. */
static const char *const exemptions[] = {
    [LEFTOVER_UNKILLABLE] = "another signal would not help",
    [LEFTOVER_DOUBTFUL] = "it could belong to another job of the same user",
};

static bool claims_job(const struct node_process *process, const struct node_job *entry)
{
    AUTO(job_clear) struct job alone = { .extent = JOB_LISTED, .root = process->pid };

    VEC_PUSH(&alone.listed,
             (struct job_member){ process->pid, .start_time = process->stat.start_time });
    return strcmp(environment_read_overrides(&alone, &entry->scheduler->env, NULL).claims.id,
                  entry->identity.id) == 0;
}

static struct event make_event(const struct node_jobs *node, const struct leftovers *leftovers)
{
    const struct job *job = &leftovers->entry->job;
    struct event event = { EVENT_LEFTOVER, job->root, .tie = leftovers->tie };

    VEC_EACH (member, &job->listed) {
        const struct proc_stat *stat = &node_process(node, member->pid)->stat;
        struct leftover leftover = {
            .pid = member->pid,
            .state = stat->state,
            .tracer = (pid_t)proc_status_number(member->pid, "TracerPid:", 10),
        };

        memcpy(leftover.name, stat->name, sizeof leftover.name);
        VEC_PUSH(&event.leftovers, leftover);
    }
    return event;
}

/* Leftovers are not waited for, so a patience means nothing here. */
static void heed_overrides(struct watched *watched)
{
    const struct policy *policy = &watched->settings.policy;

    if (!policy->kill || !policy->heeds_overrides || watched->responder.exemption)
        return;

    struct job_overrides overrides = environment_read_overrides(&watched->job, NULL, NULL);
    watched->responder.exemption = job_overrides_exemption(&overrides);
    environment_warn(&watched->report.snapshot, &overrides);
}

/* It takes two looks to tell which threads run. */
static enum depth look_twice(struct watched *watched)
{
    return watched->looks == 0 ? DEPTH_ROUTINE : watched->looks == 1 ? DEPTH_STACKS : DEPTH_NONE;
}

void epilog_find_leftovers(struct epilog *epilog)
{
    struct leftovers leftovers;

    if (!leftovers_find(&epilog->node, claims_job, &leftovers))
        return;

    /* With the watcher as the root, the looks go on whichever of them ends, or is a zombie. */
    struct job job = { .extent = JOB_FOREST };
    job_set_root(&job, getpid());
    VEC_EACH (member, &leftovers.entry->job.listed)
        VEC_PUSH(&job.listed, *member);

    struct watched *watched = epilog_watch(epilog, leftovers.entry, job, DURATION_MAX);

    /* Why they are spared is said whatever the level of --kill. */
    watched->responder.exemption = exemptions[leftovers.tie];
    if (watched->responder.exemption && watched->settings.policy.kill)
        watched->settings.policy.kill = CONFIDENCE_POSSIBLE;

    loop_run(&(struct loop){ look_twice, .interval = EPILOG_INTERVAL }, &watched, 1);
    heed_overrides(watched);
    epilog_respond(watched, make_event(&epilog->node, &leftovers));
    watched_free(watched);
}
