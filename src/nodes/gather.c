#include "nodes/gather.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "judge/history.h"
#include "judge/join.h"
#include "judge/judge.h"
#include "nodes/replay.h"

/* A sweep sees all that a node has of a scheduler's job. Other commands see what they are given. */
static char *name_part(const struct snapshot *snapshot)
{
    const struct process *root = snapshot_process(snapshot, snapshot->scope.root);

    if (snapshot->job.id && snapshot->scope.proof_waits)
        return alloc_format("%s %s", snapshot->job.id, snapshot->host);
    return alloc_format("%d %ju %s", snapshot->scope.root,
                        (uintmax_t)(root ? root->sample.start_time : 0), snapshot->host);
}

static const char *id_of(const struct job_identity *job)
{
    return job->leader_id ?: job->own_id ?: job->id;
}

/* Without a scheduler, only MPI ties a job's nodes together. */
static char *name_job(const struct snapshot *snapshot)
{
    const struct job_identity *job = &snapshot->job;

    if (job->id)
        return alloc_format("job %s %s %s %s", job->scheduler ?: "", id_of(job),
                            job->own_id ? "" : job->task ?: "", job->user ?: "");
    return snapshot_name_mpi_job(snapshot) ?: name_part(snapshot);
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

/* Keeps the later of the two in `kept`. */
static void keep_later(struct report *kept, struct report *report)
{
    struct report other = *kept;

    if (!other.snapshot.host || time_of(report) >= time_of(&other)) {
        *kept = *report;
        *report = other;
    }
}

static void add_census(struct gathering *gathering, struct report *report)
{
    AUTO_FREE char *host = join_name_host(report->snapshot.host);
    size_t index = labels_add(&gathering->census_hosts, host);

    if (index == gathering->censuses.count)
        VEC_PUSH(&gathering->censuses, (struct report){ 0 });
    keep_later(&gathering->censuses.items[index], report);
}

static void add_part(struct gathering *gathering, struct report *report)
{
    AUTO_FREE char *part_name = name_part(&report->snapshot);
    AUTO_FREE char *key = gathering->keeps_apart ? alloc_format("%zu", gathering->jobs.count)
                                                 : name_job(&report->snapshot);
    size_t index = labels_add(&gathering->keys, key);

    if (index == gathering->jobs.count)
        VEC_PUSH(&gathering->jobs, (struct gathered_job){ .key = TAKE(key) });
    trim(&report->snapshot);

    struct gathered_job *job = &gathering->jobs.items[index];
    index = labels_add(&job->part_names, part_name);
    if (index == job->parts.count)
        VEC_PUSH(&job->parts, (struct report){ 0 });
    keep_later(&job->parts.items[index], report);
}

void gather_add(struct report *report, void *context)
{
    struct gathering *gathering = context;

    clocks_note(&gathering->clocks, &report->snapshot);
    if (snapshot_is_census(&report->snapshot))
        add_census(gathering, report);
    else
        add_part(gathering, report);
}

static bool is_on_census(const struct snapshot *census, const char *id)
{
    VEC_EACH (listed, &census->census) {
        if (strcmp(*listed, id) == 0)
            return true;
    }
    return false;
}

void gather_add_idle(struct gathered_job *job, const string_vec *hosts)
{
    struct gathering *gathering = job->gathering;
    const struct snapshot *whole = &job->whole.snapshot;

    VEC_EACH (host, hosts) {
        AUTO_FREE char *name = join_name_host(*host);

        if (!labels_have(&gathering->census_hosts, name))
            continue;

        struct snapshot census =
            gathering->censuses.items[labels_add(&gathering->census_hosts, name)].snapshot;
        clocks_correct(&gathering->clocks, &census);
        if (llabs(duration_from_timespec(census.time) - time_of(&job->whole)) <= GATHER_MAX_AGE)
            labels_add(is_on_census(&census, id_of(&whole->job)) ? &job->unwatched : &job->answered,
                       census.host);
    }
}

static void clear_parts(struct gathered_job *job)
{
    VEC_EACH (part, &job->parts)
        report_clear(part);
    VEC_FREE(&job->parts);
    labels_clear(&job->part_names);
}

static bool is_swept_in_parts(const struct gathered_job *job, const struct snapshot *snapshot)
{
    return job->is_of_sweeps && snapshot->scope.proof_waits &&
           job_identity_has_parts(&snapshot->job);
}

void gather_join(struct gathering *gathering, struct gathered_job *job, duration oldest)
{
    struct report *first = job->parts.items;

    VEC_EACH (part, &job->parts) {
        if (!gathering->keeps_apart)
            clocks_correct(&gathering->clocks, &part->snapshot);
        replay_notes(&part->snapshot, gathering->rules);
        job->patience = MAX(job->patience, part->snapshot.history.patience);
        labels_add(time_of(part) < oldest ? &job->stale : &job->answered, part->snapshot.host);
    }
    job->is_of_sweeps = !gathering->keeps_apart && join_is_of_sweeps(first, job->parts.count);
    job->is_joined = job->parts.count > 1 || is_swept_in_parts(job, &first->snapshot);
    job->gathering = gathering;
    if (job->is_joined) {
        job->whole.snapshot = join_snapshots(first, job->parts.count);
    } else {
        job->whole = *first;
        *first = (struct report){ 0 };
    }
    clear_parts(job);
}

void gather_judge(struct gathered_job *job, duration patience, duration horizon)
{
    struct snapshot *whole = &job->whole.snapshot;
    const struct gathering *gathering = job->gathering;

    patience = patience ?: job->patience;
    whole->scope.horizon = horizon ?: whole->scope.horizon;

    /* Its scheduler may since have said that it has more nodes than its snapshot does. */
    if (job->is_joined || is_swept_in_parts(job, whole)) {
        AUTO(labels_clear) struct labels nodes = { 0 };

        labels_unfold(&nodes, whole->job.node_list ?: "", MAX_NODES);
        gather_add_idle(job, &nodes.names);
        join_count_nodes(whole, &job->answered, &job->unwatched);
    }
    if (gathering->keeps_apart)
        replay_look(whole, job > gathering->jobs.items ? &job[-1].whole.snapshot : NULL,
                    gathering->rules, patience);
    history_set_states(whole, patience);
    judgement_clear(&job->whole.judgement);
    job->whole.judgement = judge(whole, NULL, patience);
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
        labels_clear(&job->unwatched);
    }
    VEC_FREE(&gathering->jobs);
    VEC_EACH (census, &gathering->censuses)
        report_clear(census);
    VEC_FREE(&gathering->censuses);
    labels_clear(&gathering->census_hosts);
    labels_clear(&gathering->keys);
    clocks_clear(&gathering->clocks);
}
