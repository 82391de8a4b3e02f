#include "render/filter.h"

#include <string.h>

#include "base/alloc.h"

static bool lists(const string_vec *list, const char *wanted)
{
    VEC_EACH (entry, list) {
        if (wanted && strcmp(*entry, wanted) == 0)
            return true;
    }
    return false;
}

/* Grid Engine writes an array's task as 42.7, and Slurm as 42_7. */
static bool lists_job(const string_vec *list, const struct job_identity *job)
{
    if (!job->id || !job->task)
        return lists(list, job->id);

    AUTO_FREE char *dotted = alloc_format("%s.%s", job->id, job->task);
    AUTO_FREE char *joined = alloc_format("%s_%s", job->id, job->task);
    return lists(list, job->id) || lists(list, dotted) || lists(list, joined);
}

static bool keep_kinds(const string_vec *kinds, struct report *report)
{
    size_t kept = 0;

    VEC_EACH (finding, &report->judgement.findings) {
        if (lists(kinds, finding_kind_name(finding)))
            report->judgement.findings.items[kept++] = *finding;
        else
            finding_clear(finding);
    }
    report->judgement.findings.count = kept;
    return kept > 0;
}

bool filter_apply(const struct filter *filter, struct report *report)
{
    return (!filter->since || report->snapshot.time.tv_sec >= filter->since) &&
           (!filter->until || report->snapshot.time.tv_sec <= filter->until) &&
           (!filter->users.count || lists(&filter->users, report->snapshot.job.user)) &&
           (!filter->jobs.count || lists_job(&filter->jobs, &report->snapshot.job)) &&
           (!filter->kinds.count || keep_kinds(&filter->kinds, report));
}
