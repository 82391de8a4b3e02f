#include "render/prometheus.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"

static void begin_gauge(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP hangdog_%s %s\n# TYPE hangdog_%s gauge\n", name, help, name);
}

static void print_label(FILE *out, const char *name, const char *value)
{
    if (!value)
        return;

    AUTO_FREE char *clean = text_clean(value, TEXT_FOR_TERMINAL);
    fprintf(out, ",%s=\"", name);
    for (const char *at = clean; *at; at++)
        fprintf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    fputc('"', out);
}

/* Prometheus keeps the label `job` for itself. */
static void begin_sample(FILE *out, const char *name, const struct report *report)
{
    const struct job_identity *job = &report->snapshot.job;

    fprintf(out, "hangdog_%s{pid=\"%d\"", name, report->snapshot.scope.root);
    print_label(out, "scheduler", job->scheduler);
    print_label(out, "job_id", job->id);
    print_label(out, "task", job->task);
    print_label(out, "user", job->user);
}

void prometheus_print(FILE *out, const struct status_summary *summary)
{
    begin_gauge(out, "complete", "Whether every job could be looked for.");
    fprintf(out, "hangdog_complete %d\n", !summary->incomplete);

    begin_gauge(out, "jobs", "Jobs on this node, by verdict.");
    for (enum verdict verdict = VERDICT_UNKNOWN; verdict <= VERDICT_HUNG; verdict++)
        fprintf(out, "hangdog_jobs{verdict=\"%s\"} %zu\n", verdict_names.items[verdict],
                status_count(summary, verdict));

    begin_gauge(out, "job_quiet_seconds", "For how long a job has been seen to make no progress.");
    VEC_EACH (entry, &summary->reports) {
        begin_sample(out, "job_quiet_seconds", *entry);
        fprintf(out, "} %.3f\n", duration_seconds((*entry)->judgement.quiet_for));
    }

    begin_gauge(out, "finding", "A finding that stands.");
    VEC_EACH (entry, &summary->reports) {
        VEC_EACH (finding, &(*entry)->judgement.findings) {
            begin_sample(out, "finding", *entry);
            print_label(out, "kind", finding_kind_name(finding));
            print_label(out, "confidence", confidence_names.items[finding->confidence]);
            fprintf(out, ",fingerprint=\"%016" PRIx64 "\"} 1\n", finding->fingerprint);
        }
    }
}
