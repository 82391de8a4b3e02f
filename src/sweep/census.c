#include "sweep/census.h"

#include <unistd.h>

#include "base/alloc.h"

bool census_complete_guests(struct visits *visits)
{
    struct labels *guests = &visits->node->guests;
    AUTO(job_record_clear) struct job_record record = { 0 };
    AUTO_FREE char *scheduler = alloc_string(slurm_scheduler.name);

    for (size_t i = 0, count = guests->names.count; i < count; i++) {
        const struct job_identity job = { .scheduler = scheduler, .id = guests->names.items[i] };

        supervisor_allow(visits->supervisor, 3 * PROGRAM_LIMIT);

        AUTO_FREE char *failure = control_find(&visits->control, &job, &record);
        if (failure)
            return false;
        if (record.facts.leader_id)
            labels_add(guests, record.facts.leader_id);
    }
    return true;
}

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
