#include "render/roster.h"

#include <string.h>

#include "base/alloc.h"
#include "render/describe.h"

enum fate roster_fate(const struct roster_job *job)
{
    if (job->recovery.time)
        return FATE_RECOVERED;
    return job->verdict == VERDICT_SUSPECT && job->kind < FINDING_CRASH ? FATE_SUSPECT
                                                                        : FATE_FAILED;
}

const char *roster_name_state(const struct roster_job *job)
{
    if (job->recovery.time)
        return "recovered";
    return job->kind < FINDING_CRASH || job->verdict >= VERDICT_HUNG
               ? verdict_names.items[job->verdict]
               : finding_kind_names.items[job->kind];
}

static void clear_job(struct roster_job *job)
{
    free(job->id);
    free(job->name);
    free(job->user);
    free(job->host);
}

static struct roster_job read_job(const struct report *report)
{
    const struct job_identity *job = &report->snapshot.job;
    const struct finding *first = report->judgement.findings.items;

    return (struct roster_job){
        .id = describe_job_id(job),
        .name = alloc_string_or_null(job->name)
                    ?: (job->command.count ? describe_command(&job->command) : NULL),
        .user = alloc_string_or_null(job->user),
        .host = alloc_string(report->snapshot.host),
        .time = report->snapshot.time,
        .verdict = report->judgement.verdict,
        .action = report->action,
        .recovery = report->recovery,
        .fingerprint = first->fingerprint,
        .kind = first->kind,
    };
}

static bool is_later(const struct snapshot *snapshot, const struct roster_job *job)
{
    return strcmp(snapshot->host, job->host) == 0 &&
           duration_from_timespec(snapshot->time) >= duration_from_timespec(job->time);
}

/* As in a record of every look. */
static void take_later_look(struct roster_job *job, const struct report *report)
{
    if (report->judgement.verdict == VERDICT_WORKING && is_later(&report->snapshot, job) &&
        job->kind < FINDING_CRASH && !job->recovery.time && !action_ends_job(job->action))
        job->recovery = (struct recovery){ report->snapshot.time.tv_sec, RECOVERY_MOVED_ON };
}

void roster_add(struct roster *roster, const char *run, const struct report *report)
{
    if (report->judgement.findings.count == 0) {
        if (labels_have(&roster->runs, run))
            take_later_look(&roster->jobs.items[labels_add(&roster->runs, run)], report);
        return;
    }

    struct roster_job seen = read_job(report);
    size_t index = labels_add(&roster->runs, run);
    if (index == roster->jobs.count) {
        VEC_PUSH(&roster->jobs, seen);
        return;
    }

    struct roster_job *job = &roster->jobs.items[index];
    enum action action = action_ends_job(job->action) || !seen.action ? job->action : seen.action;
    bool replaces = strcmp(seen.host, job->host) == 0 ? is_later(&report->snapshot, job)
                                                      : roster_fate(&seen) < roster_fate(job);

    clear_job(replaces ? job : &seen);
    if (replaces)
        *job = seen;
    job->action = action;
}

const struct roster_job *roster_find(struct roster *roster, const char *run)
{
    return &roster->jobs.items[labels_add(&roster->runs, run)];
}

void roster_clear(struct roster *roster)
{
    VEC_EACH (job, &roster->jobs)
        clear_job(job);
    VEC_FREE(&roster->jobs);
    labels_clear(&roster->runs);
}
