#include "render/ranks.h"

#include "base/alloc.h"
#include "base/labels.h"
#include "judge/judge.h"

struct report ranks_judge_together(const struct report *parts, size_t count,
                                   const struct policy *policy)
{
    AUTO_FREE struct node_state *nodes = alloc_zeroed(count, sizeof *nodes);
    AUTO(labels_clear) struct labels hosts = { 0 };
    struct report whole;

    report_init(&whole);
    for (size_t i = 0; i < count; i++) {
        const struct snapshot *snapshot = &parts[i].snapshot;

        nodes[i] = (struct node_state){ snapshot, &parts[i].judgement };
        labels_add(&hosts, snapshot->host);
        if (snapshot->time.tv_sec > whole.snapshot.time.tv_sec)
            whole.snapshot.time.tv_sec = snapshot->time.tv_sec;
    }
    whole.snapshot.version = alloc_string(PACKAGE_VERSION);
    whole.snapshot.host = labels_fold(&hosts, LABELS_AS_HOSTS);
    whole.snapshot.job = job_identity_copy_names(&parts->snapshot.job);
    whole.judgement = judge(nodes, count, policy);
    return whole;
}

char *mpi_job_key(const struct snapshot *snapshot)
{
    const struct process *rank = rank_first_of_part(snapshot);
    const struct job_identity *job = &snapshot->job;

    return rank ? alloc_format("%d %s %s %s", rank->world_size, job->user ?: "",
                               job->id ?: rank->name, job->task ?: "")
                : NULL;
}

/* A job can have a hundred thousand ranks, so only what the judge reads of each is kept. */
static struct process copy_rank(const struct process *process, struct catalog *catalog)
{
    struct process copy = { .pid = process->pid,
                            .rank = process->rank,
                            .world_size = process->world_size };
    const struct thread *in_mpi = rank_thread(process);

    VEC_EACH (thread, &process->threads) {
        if (thread != in_mpi && thread->role == ROLE_SERVICE)
            continue;
        VEC_PUSH(&copy.threads,
                 (struct thread){
                     .tid = thread->tid,
                     .state = thread->state,
                     .role = thread->role,
                     .wait = { thread->wait.kind, .call = alloc_string_or_null(thread->wait.call) },
                     .stack = thread == in_mpi ? catalog_import(catalog, thread->stack) : NULL,
                 });
    }
    return copy;
}

void mpi_job_add(struct mpi_job *job, const struct report *report, struct catalog *catalog)
{
    struct report part = {
        .snapshot = { .host = alloc_string(report->snapshot.host),
                      .time = report->snapshot.time,
                      .job = job_identity_copy_names(&report->snapshot.job) },
        .judgement = { report->judgement.verdict, report->judgement.quiet_for },
    };

    VEC_EACH (process, &report->snapshot.processes) {
        if (process->rank != NO_RANK)
            VEC_PUSH(&part.snapshot.processes, copy_rank(process, catalog));
    }
    VEC_PUSH(&job->parts, part);
}

void mpi_job_conclude(struct mpi_job *job)
{
    job->table = rank_table_make(job->parts.items, job->parts.count);
    job->whole = ranks_judge_together(job->parts.items, job->parts.count, &(struct policy){ 0 });
}

const struct finding *mpi_job_finding(const struct mpi_job *job)
{
    return job->whole.judgement.findings.count ? job->whole.judgement.findings.items : NULL;
}

void mpi_job_clear(struct mpi_job *job)
{
    free(job->key);
    rank_table_clear(&job->table);
    report_clear(&job->whole);
    VEC_EACH (part, &job->parts)
        report_clear(part);
    VEC_FREE(&job->parts);
}
