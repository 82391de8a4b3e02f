#include "nodes/gather.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "judge/history.h"
#include "judge/join.h"
#include "judge/judge.h"
#include "render/ranks.h"

/* A sweep sees all that a node has of a scheduler's job. Other commands see what they are given. */
static char *name_part(const struct snapshot *snapshot)
{
    const struct process *root = snapshot_process(snapshot, snapshot->scope.root);

    if (snapshot->job.id && snapshot->scope.proof_waits)
        return alloc_string(snapshot->host);
    return alloc_format("%d %ju %s", snapshot->scope.root,
                        (uintmax_t)(root ? root->sample.start_time : 0), snapshot->host);
}

/* Without a scheduler, only MPI ties a job's nodes together. */
static char *name_job(const struct snapshot *snapshot)
{
    const struct job_identity *job = &snapshot->job;

    if (job->id)
        return alloc_format("job %s %s %s %s", job->scheduler ?: "", job->own_id ?: job->id,
                            job->own_id ? "" : job->task ?: "", job->user ?: "");
    return mpi_job_key(snapshot) ?: name_part(snapshot);
}

static duration time_of(const struct report *report)
{
    return duration_from_timespec(report->snapshot.time);
}

/* A cluster's snapshots are all held at once, and most processes have one thread. */
static void trim(struct snapshot *snapshot)
{
    VEC_TRIM(&snapshot->processes);
    VEC_EACH (process, &snapshot->processes)
        VEC_TRIM(&process->threads);
}

void gather_add(struct report *report, void *context)
{
    struct gathering *gathering = context;
    AUTO_FREE char *part_name = name_part(&report->snapshot);
    AUTO_FREE char *key = gathering->keeps_apart ? alloc_format("%zu", gathering->jobs.count)
                                                 : name_job(&report->snapshot);
    size_t index = labels_add(&gathering->keys, key);

    if (index == gathering->jobs.count)
        VEC_PUSH(&gathering->jobs, (struct gathered_job){ .key = TAKE(key) });
    clocks_note(&gathering->clocks, &report->snapshot);
    trim(&report->snapshot);

    struct gathered_job *job = &gathering->jobs.items[index];
    index = labels_add(&job->part_names, part_name);
    if (index == job->parts.count)
        VEC_PUSH(&job->parts, (struct report){ 0 });

    struct report other = job->parts.items[index];
    if (!other.snapshot.host || time_of(report) >= time_of(&other)) {
        job->parts.items[index] = *report;
        *report = other;
    }
}

static void clear_parts(struct gathered_job *job)
{
    VEC_EACH (part, &job->parts)
        report_clear(part);
    VEC_FREE(&job->parts);
    labels_clear(&job->part_names);
}

void gather_join(struct gathering *gathering, struct gathered_job *job, duration oldest)
{
    struct report *first = job->parts.items;

    VEC_EACH (part, &job->parts) {
        if (!gathering->keeps_apart)
            clocks_correct(&gathering->clocks, &part->snapshot);
        job->patience = MAX(job->patience, part->snapshot.history.patience);
        labels_add(time_of(part) < oldest ? &job->stale : &job->answered, part->snapshot.host);
    }
    job->is_joined = !gathering->keeps_apart && join_is_possible(first, job->parts.count);
    if (job->parts.count == 1) {
        job->whole = *first;
        *first = (struct report){ 0 };
    } else if (job->is_joined) {
        job->whole.snapshot = join_snapshots(first, job->parts.count);
    } else {
        return;
    }
    clear_parts(job);
}

void gather_judge(struct gathered_job *job, struct policy *policy)
{
    struct snapshot *whole = &job->whole.snapshot;

    policy->patience = policy->patience ?: job->patience;
    if (job->parts.count > 0) {
        VEC_EACH (part, &job->parts)
            history_set_states(&part->snapshot, policy->patience);
        report_clear(&job->whole);
        job->whole = ranks_judge_together(job->parts.items, job->parts.count, policy);
        return;
    }
    if (job->is_joined)
        join_count_nodes(whole, &job->answered);
    history_set_states(whole, policy->patience);
    judgement_clear(&job->whole.judgement);
    job->whole.judgement = judge(&(struct node_state){ whole, NULL }, 1, policy);
    if (whole->scope.unheard)
        snapshot_warn(whole, "%s", whole->scope.unheard);
}

void gather_clear(struct gathering *gathering)
{
    VEC_EACH (job, &gathering->jobs) {
        free(job->key);
        clear_parts(job);
        report_clear(&job->whole);
        labels_clear(&job->answered);
        labels_clear(&job->stale);
    }
    VEC_FREE(&gathering->jobs);
    labels_clear(&gathering->keys);
    clocks_clear(&gathering->clocks);
}
