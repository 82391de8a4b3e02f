#include "model/report.h"

#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

const struct names verdict_names = NAMES(
    [VERDICT_UNKNOWN] = "unknown", [VERDICT_WORKING] = "working", [VERDICT_WAITING] = "waiting",
    [VERDICT_SUSPECT] = "suspect", [VERDICT_HUNG] = "hung", [VERDICT_CRASHED] = "crashed");

const struct names confidence_names =
    NAMES([CONFIDENCE_POSSIBLE] = "possible", [CONFIDENCE_LIKELY] = "likely",
          [CONFIDENCE_CERTAIN] = "certain");

const struct names finding_kind_names =
    NAMES([FINDING_STOPPED] = "stopped", [FINDING_IO_STALL] = "io_stall",
          [FINDING_CRASH_HANDLER_HANG] = "crash_handler_hang",
          [FINDING_FINALIZER_HANG] = "finalizer_hang", [FINDING_MPI_STALL] = "mpi_stall",
          [FINDING_ABANDONED_LOCK] = "abandoned_lock", [FINDING_PIPE_DEADLOCK] = "pipe_deadlock",
          [FINDING_LOCK_CYCLE] = "lock_cycle", [FINDING_SHUTDOWN_HANG] = "shutdown_hang",
          [FINDING_ALL_BLOCKED] = "all_blocked", [FINDING_CRASH] = "crash",
          [FINDING_TIMEOUT] = "timeout", [FINDING_TERMINATED] = "terminated",
          [FINDING_LEFTOVER] = "leftover", [FINDING_UNKNOWN] = "unknown");

void string_vec_clear(string_vec *strings)
{
    VEC_EACH (string, strings)
        free(*string);
    VEC_FREE(strings);
}

const char *finding_kind_name(const struct finding *finding)
{
    return finding->later_kind ?: finding_kind_names.items[finding->kind];
}

void finding_clear(struct finding *finding)
{
    free(finding->later_kind);
    free(finding->summary);
    free(finding->advice);
    free(finding->crash.signal);
    free(finding->crash.code);
    free(finding->crash.fatal_signal);
    string_vec_clear(&finding->evidence);
    VEC_FREE(&finding->threads);
}

void job_identity_clear(struct job_identity *job)
{
    free(job->scheduler);
    free(job->id);
    free(job->task);
    free(job->user);
    free(job->own_id);
    string_vec_clear(&job->command);
    *job = (struct job_identity){ 0 };
}

static char *copy_if_any(const char *text)
{
    return text ? alloc_string(text) : NULL;
}

struct finding finding_copy_words(const struct finding *finding)
{
    struct finding copy = {
        .kind = finding->kind,
        .later_kind = copy_if_any(finding->later_kind),
        .confidence = finding->confidence,
        .fingerprint = finding->fingerprint,
        .summary = copy_if_any(finding->summary),
        .advice = copy_if_any(finding->advice),
    };

    VEC_EACH (line, &finding->evidence)
        VEC_PUSH(&copy.evidence, alloc_string(*line));
    return copy;
}

struct job_identity job_identity_copy_names(const struct job_identity *job)
{
    return (struct job_identity){
        .scheduler = copy_if_any(job->scheduler),
        .id = copy_if_any(job->id),
        .task = copy_if_any(job->task),
        .user = copy_if_any(job->user),
        .own_id = copy_if_any(job->own_id),
    };
}

void report_init(struct report *report)
{
    *report = (struct report){ 0 };
    snapshot_init(&report->snapshot);
}

void report_clear_findings(struct report *report)
{
    VEC_EACH (finding, &report->findings)
        finding_clear(finding);
    VEC_FREE(&report->findings);
}

void report_clear(struct report *report)
{
    free(report->version);
    free(report->host);
    job_identity_clear(&report->job);
    report_clear_findings(report);
    snapshot_clear(&report->snapshot);
    string_vec_clear(&report->warnings);
    *report = (struct report){ 0 };
}

void report_warn(struct report *report, const char *format, ...)
{
    struct text text;
    va_list arguments;

    va_start(arguments, format);
    vfprintf(text_begin(&text), format, arguments);
    va_end(arguments);

    AUTO_FREE char *warning = text_end(&text);
    VEC_EACH (earlier, &report->warnings) {
        if (strcmp(*earlier, warning) == 0)
            return;
    }
    VEC_PUSH(&report->warnings, TAKE(warning));
}
