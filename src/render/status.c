#include "render/status.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/describe.h"
#include "render/line.h"

static const char *const nagios_words[] = {
    [STATUS_FINE] = "OK",
    [STATUS_SUSPECT] = "WARNING",
    [STATUS_HUNG] = "CRITICAL",
    [STATUS_UNKNOWN] = "UNKNOWN",
};

static size_t count_jobs(const struct status_summary *summary, enum verdict verdict)
{
    size_t count = 0;

    VEC_EACH (report, &summary->reports)
        count += (*report)->judgement.verdict == verdict;
    return count;
}

/* A known hang is worse than an unknown. */
static enum exit_status find_worst(const struct status_summary *summary)
{
    if (count_jobs(summary, VERDICT_HUNG) || count_jobs(summary, VERDICT_CRASHED))
        return STATUS_HUNG;
    if (count_jobs(summary, VERDICT_SUSPECT))
        return STATUS_SUSPECT;
    return summary->incomplete || count_jobs(summary, VERDICT_UNKNOWN) ? STATUS_UNKNOWN
                                                                       : STATUS_FINE;
}

char *status_name_job(const struct report *report)
{
    const struct job_identity *job = &report->snapshot.job;
    const char *of = job->user ? " of " : "", *user = job->user ?: "";
    AUTO_FREE char *id = describe_job_id(job);

    if (id)
        return alloc_format("job %s%s%s%s%s", id, of, user, job->own_id ? " as JobId=" : "",
                            job->own_id ?: "");
    return alloc_format("%s%s%s", job->command.count ? text_basename(*job->command.items) : "a job",
                        of, user);
}

static int compare_lines(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void list_findings(const struct status_summary *summary, string_vec *lines)
{
    VEC_EACH (entry, &summary->reports) {
        const struct report *report = *entry;
        const char *verdict = verdict_names.items[report->judgement.verdict];
        AUTO_FREE char *name = status_name_job(report);

        if (report->judgement.verdict == VERDICT_UNKNOWN)
            VEC_PUSH(lines, alloc_format("%s: %s", verdict, name));
        VEC_EACH (finding, &report->judgement.findings)
            VEC_PUSH(lines,
                     alloc_format("%s: %s: %s (%s), fingerprint %016" PRIx64, verdict, name,
                                  finding_kind_name(finding),
                                  confidence_names.items[finding->confidence] ?: "no confidence",
                                  finding->fingerprint));
    }
    if (summary->incomplete && summary->is_scheduler_down)
        VEC_PUSH(lines, alloc_string("unknown: the scheduler does not answer, so no job is ended"));
    else if (summary->incomplete)
        VEC_PUSH(lines, alloc_string("unknown: not every job could be judged"));
    VEC_SORT(lines, compare_lines);
}

/* A sorted line for each finding, with no pids or times; or "ok". */
static void print_brief(FILE *out, const struct status_summary *summary)
{
    AUTO(string_vec_clear) string_vec lines = { 0 };

    list_findings(summary, &lines);
    VEC_EACH (line, &lines)
        line_print(out, "%s", *line);
    if (lines.count == 0)
        line_print(out, "ok");
}

/* A status line with performance data, and then the findings. */
static void print_nagios(FILE *out, const struct status_summary *summary)
{
    AUTO(string_vec_clear) string_vec lines = { 0 };

    fprintf(out, "HANGDOG %s - %zu hung, %zu suspect, %zu in all |",
            nagios_words[find_worst(summary)], count_jobs(summary, VERDICT_HUNG),
            count_jobs(summary, VERDICT_SUSPECT), summary->reports.count);
    for (enum verdict verdict = VERDICT_UNKNOWN; verdict <= VERDICT_HUNG; verdict++)
        fprintf(out, " %s=%zu", verdict_names.items[verdict], count_jobs(summary, verdict));
    fputc('\n', out);

    list_findings(summary, &lines);
    VEC_EACH (line, &lines) {
        /* On any line, a bar would begin performance data. */
        for (char *bar = *line; (bar = strchr(bar, '|'));)
            *bar = '!';
        line_print(out, "%s", *line);
    }
}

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

static void print_total(FILE *out, const char *name, const char *unit, double seconds)
{
    fprintf(out, "# HELP hangdog_%s The %s that hung jobs have held, by the ledger.\n", name, unit);
    fprintf(out, "# TYPE hangdog_%s counter\nhangdog_%s %.0f\n", name, name, seconds);
}

/* What a job holds is that of all its nodes, so only the node that has its script counts it. */
static void print_waste(FILE *out, const struct status_summary *summary)
{
    int64_t cores = 0, gpus = 0;

    VEC_EACH (report, &summary->reports) {
        const struct snapshot *snapshot = &(*report)->snapshot;

        if ((*report)->judgement.verdict != VERDICT_HUNG || snapshot->scope.script_elsewhere)
            continue;
        cores += snapshot->job.cpus ?: 1;
        gpus += snapshot->job.gpus;
    }
    begin_gauge(out, "hung_cores", "Cores that hung jobs hold.");
    fprintf(out, "hangdog_hung_cores %" PRId64 "\n", cores);
    begin_gauge(out, "hung_gpus", "GPUs that hung jobs hold.");
    fprintf(out, "hangdog_hung_gpus %" PRId64 "\n", gpus);
    if (!summary->has_waste)
        return;
    print_total(out, "wasted_core_seconds_total", "cores", summary->wasted_core_seconds);
    print_total(out, "wasted_gpu_seconds_total", "GPUs", summary->wasted_gpu_seconds);
}

/* In the text format that the node exporter reads. */
static void print_prometheus(FILE *out, const struct status_summary *summary)
{
    begin_gauge(out, "complete", "Whether every job could be looked for.");
    fprintf(out, "hangdog_complete %d\n", !summary->incomplete);
    if (summary->has_asked_scheduler) {
        begin_gauge(out, "scheduler_up", "Whether the scheduler answered.");
        fprintf(out, "hangdog_scheduler_up %d\n", !summary->is_scheduler_down);
    }

    begin_gauge(out, "jobs", "Jobs on this node, by verdict.");
    for (enum verdict verdict = VERDICT_UNKNOWN; verdict <= VERDICT_HUNG; verdict++)
        fprintf(out, "hangdog_jobs{verdict=\"%s\"} %zu\n", verdict_names.items[verdict],
                count_jobs(summary, verdict));

    print_waste(out, summary);

    begin_gauge(out, "job_quiet_seconds", "For how long a job has been seen to make no progress.");
    VEC_EACH (report, &summary->reports) {
        begin_sample(out, "job_quiet_seconds", *report);
        fprintf(out, "} %.3f\n", duration_seconds((*report)->judgement.quiet_for));
    }

    begin_gauge(out, "finding", "A finding that stands.");
    VEC_EACH (report, &summary->reports) {
        VEC_EACH (finding, &(*report)->judgement.findings) {
            begin_sample(out, "finding", *report);
            print_label(out, "kind", finding_kind_name(finding));
            print_label(out, "confidence", confidence_names.items[finding->confidence]);
            fprintf(out, ",fingerprint=\"%016" PRIx64 "\"} 1\n", finding->fingerprint);
        }
    }
}

enum exit_status status_print(FILE *out, struct status_summary *summary, enum format format)
{
    enum exit_status status = find_worst(summary);

    if (format == FORMAT_BRIEF)
        print_brief(out, summary);
    else if (format == FORMAT_NAGIOS)
        print_nagios(out, summary);
    else if (format == FORMAT_PROMETHEUS)
        print_prometheus(out, summary);
    VEC_FREE(&summary->reports);
    return status;
}
