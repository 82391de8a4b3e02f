/* hangdog judge: judge saved snapshots, those of one job from several nodes together. */
#include <sys/param.h>

#include "base/alloc.h"
#include "base/labels.h"
#include "cli/command.h"
#include "cli/sources.h"
#include "format/snapshot.h"
#include "judge/history.h"
#include "judge/judge.h"
#include "render/ranks.h"

struct saved_job {
    struct labels part_names; /* its hosts, each with the root there */
    VEC(struct report) parts; /* the latest from each of those */
    struct report whole;
};

struct judging {
    const struct options *options;
    struct labels keys;
    VEC(struct saved_job) jobs; /* by the index of their key */
};

static char *name_part(const struct snapshot *snapshot)
{
    const struct process *root = snapshot_process(snapshot, snapshot->scope.root);

    return alloc_format("%d %ju %s", snapshot->scope.root,
                        (uintmax_t)(root ? root->sample.start_time : 0), snapshot->host);
}

/* Without a scheduler, only MPI ties a job's nodes together. */
static char *name_job(const struct snapshot *snapshot)
{
    const struct job_identity *job = &snapshot->job;

    if (job->id)
        return alloc_format("job %s %s %s %s", job->scheduler ?: "", job->id, job->task ?: "",
                            job->user ?: "");
    return mpi_job_key(snapshot) ?: name_part(snapshot);
}

static duration time_of(const struct report *report)
{
    return duration_from_timespec(report->snapshot.time);
}

static void take(struct report *report, void *context)
{
    struct judging *judging = context;
    AUTO_FREE char *part_name = name_part(&report->snapshot);
    AUTO_FREE char *key = judging->options->each ? alloc_format("%zu", judging->jobs.count)
                                                 : name_job(&report->snapshot);
    size_t index = labels_add(&judging->keys, key);

    if (index == judging->jobs.count)
        VEC_PUSH(&judging->jobs, (struct saved_job){ 0 });

    struct saved_job *job = &judging->jobs.items[index];
    index = labels_add(&job->part_names, part_name);
    if (index == job->parts.count)
        VEC_PUSH(&job->parts, (struct report){ 0 });

    struct report other = job->parts.items[index];
    if (!other.snapshot.host || time_of(report) >= time_of(&other)) {
        job->parts.items[index] = *report;
        *report = other;
    }
}

static const struct report *judge_job(struct saved_job *job, struct policy policy)
{
    struct report *first = job->parts.items;
    bool is_given = policy.patience > 0;

    VEC_EACH (part, &job->parts) {
        if (!is_given)
            policy.patience = MAX(policy.patience, part->snapshot.history.patience);
    }
    VEC_EACH (part, &job->parts)
        history_set_states(&part->snapshot, policy.patience);
    if (job->parts.count > 1) {
        job->whole = ranks_judge_together(first, job->parts.count, &policy);
        return &job->whole;
    }
    first->judgement = judge(&(struct node_state){ &first->snapshot, NULL }, 1, &policy);
    return first;
}

static void clear_jobs(struct judging *judging)
{
    VEC_EACH (job, &judging->jobs) {
        VEC_EACH (part, &job->parts)
            report_clear(part);
        VEC_FREE(&job->parts);
        report_clear(&job->whole);
        labels_clear(&job->part_names);
    }
    VEC_FREE(&judging->jobs);
    labels_clear(&judging->keys);
}

static int run(const struct options *options)
{
    AUTO(clear_jobs) struct judging judging = { .options = options };
    struct sources sources = { &snapshot_document, take, .context = &judging };

    privilege_forget_environment();
    sources_read(&sources, options->operands);

    struct status_summary summary = { .incomplete = sources.faults > 0 };
    VEC_EACH (job, &judging.jobs) {
        if (summary.reports.count > 0 && options->format == FORMAT_TEXT)
            putchar('\n');
        render_report(stdout, *VEC_PUSH(&summary.reports, judge_job(job, options->watch.policy)),
                      options->format);
    }
    return (int)status_print(stdout, &summary, options->format);
}

static const struct option_use uses[] = {
    { OPTION_PATIENCE, .help = "quiet time before a likely or possible finding, instead of the "
                               "one that the snapshot was taken with" },
    { OPTION_FORMAT, .preset = "text" },
    { OPTION_EACH, .help = "judge every snapshot by itself" },
    { 0 },
};

const struct command judge_command = {
    .name = "judge",
    .operands = "FILE|-...",
    .purpose = "Judge saved snapshots, those of one job's nodes together",
    .details = "A FILE has what --format snapshot or --snapshots wrote, and - is standard input.\n"
               "Exit status: 0 fine, 1 suspect, 2 hung, 3 could not tell or bad usage.\n",
    .failure_status = STATUS_UNKNOWN,
    .options = uses,
    .formats = FORMATS_OF_STATUS,
    .needs = PRIVILEGE_READ,
    .run = run,
};
