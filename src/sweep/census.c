#include "sweep/census.h"

#include <unistd.h>

#include "base/alloc.h"

/* False if some job may be a component of another, which only its scheduler could have said. */
static bool list_ids(const struct visits *visits, struct labels *ids)
{
    VEC_EACH (entry, &visits->node->jobs) {
        if ((*entry)->identity.id)
            labels_add(ids, (*entry)->identity.id);
    }
    VEC_EACH (id, &visits->node->guests.names)
        labels_add(ids, *id);
    VEC_EACH (watched, &visits->jobs) {
        const struct job_identity *job = &(*watched)->report.snapshot.job;

        if (job->scheduler && !job->name)
            return false;
        if (job->id)
            labels_add(ids, job->leader_id ?: job->id);
    }
    return true;
}

void census_print(const struct visits *visits)
{
    AUTO(report_clear) struct report report;
    AUTO(labels_clear) struct labels ids = { 0 };

    report_init(&report);

    /* /proc may hide other users' processes from anyone else. */
    if (geteuid() != 0 || !list_ids(visits, &ids))
        return;
    watched_describe_host(&report.snapshot);
    clock_gettime(CLOCK_REALTIME, &report.snapshot.time);
    VEC_EACH (id, &ids.names)
        VEC_PUSH(&report.snapshot.census, alloc_string(*id));
    render_report(stdout, &report, FORMAT_SNAPSHOT);
}
