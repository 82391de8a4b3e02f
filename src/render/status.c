#include "render/status.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/line.h"

static const char *const nagios_words[] = {
    [STATUS_FINE] = "OK",
    [STATUS_SUSPECT] = "WARNING",
    [STATUS_HUNG] = "CRITICAL",
    [STATUS_UNKNOWN] = "UNKNOWN",
};

size_t status_count(const struct status_summary *summary, enum verdict verdict)
{
    size_t count = 0;

    VEC_EACH (entry, &summary->reports)
        count += (*entry)->judgement.verdict == verdict;
    return count;
}

enum status_code status_code(const struct status_summary *summary)
{
    if (status_count(summary, VERDICT_HUNG) || status_count(summary, VERDICT_CRASHED))
        return STATUS_HUNG;
    if (status_count(summary, VERDICT_SUSPECT))
        return STATUS_SUSPECT;
    return summary->incomplete || status_count(summary, VERDICT_UNKNOWN) ? STATUS_UNKNOWN
                                                                         : STATUS_FINE;
}

char *status_name_job(const struct report *report)
{
    const struct job_identity *job = &report->snapshot.job;
    const char *of = job->user ? " of " : "", *user = job->user ?: "";

    if (job->id)
        return alloc_format("job %s%s%s%s%s%s%s", job->id, job->task ? "." : "", job->task ?: "",
                            of, user, job->own_id ? " as JobId=" : "", job->own_id ?: "");
    return alloc_format("%s%s%s", job->command.count ? text_basename(*job->command.items) : "a job",
                        of, user);
}

static int compare_lines(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void list_troubles(const struct status_summary *summary, string_vec *lines)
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
    if (summary->incomplete)
        VEC_PUSH(lines, alloc_string("unknown: not every job could be judged"));
    VEC_SORT(lines, compare_lines);
}

void status_print_brief(FILE *out, const struct status_summary *summary)
{
    AUTO(string_vec_clear) string_vec lines = { 0 };

    list_troubles(summary, &lines);
    VEC_EACH (line, &lines)
        line_print(out, "%s", *line);
    if (lines.count == 0)
        line_print(out, "ok");
}

void status_print_nagios(FILE *out, const struct status_summary *summary)
{
    AUTO(string_vec_clear) string_vec lines = { 0 };

    fprintf(out, "HANGDOG %s - %zu hung, %zu suspect, %zu in all |",
            nagios_words[status_code(summary)], status_count(summary, VERDICT_HUNG),
            status_count(summary, VERDICT_SUSPECT), summary->reports.count);
    for (enum verdict verdict = VERDICT_UNKNOWN; verdict <= VERDICT_HUNG; verdict++)
        fprintf(out, " %s=%zu", verdict_names.items[verdict], status_count(summary, verdict));
    fputc('\n', out);

    list_troubles(summary, &lines);
    VEC_EACH (line, &lines) {
        /* On any line, a bar would begin performance data. */
        for (char *bar = *line; (bar = strchr(bar, '|'));)
            *bar = '!';
        line_print(out, "%s", *line);
    }
}
