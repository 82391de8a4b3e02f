#include "act/notify.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "act/roundup.h"
#include "act/save.h"
#include "act/script_name.h"
#include "base/alloc.h"
#include "base/text.h"
#include "os/exposure.h"
#include "os/stderr.h"
#include "os/threads.h"
#include "render/describe.h"
#include "render/line.h"
#include "render/status.h"
#include "render/text.h"

#define LOG_LIMIT (2 * SECOND)

bool notify_is_for_sweep(const struct responder *responder)
{
    return responder->audience == AUDIENCE_CRON || responder->audience == AUDIENCE_MONITOR;
}

bool notify_is_unannounced(struct responder *responder, const struct finding *finding)
{
    return finding->confidence > actions_for(&responder->done, finding)->announced;
}

bool notify_is_unprinted(struct responder *responder, const struct finding *finding)
{
    return responder->audience == AUDIENCE_CRON &&
           finding->confidence > actions_for(&responder->done, finding)->printed;
}

/* With an id that the reader can give to the scheduler. The caller owns the result. */
static char *name_job(const struct report *report)
{
    struct report named = *report;
    AUTO_FREE char *id = describe_job_as_scheduler(&report->snapshot.job);

    named.snapshot.job.id = id;
    named.snapshot.job.task = NULL;
    return status_name_job(&named);
}

static void *send_to_log(void *line)
{
    openlog("hangdog", 0, LOG_DAEMON);
    syslog(LOG_WARNING, "%s", (char *)line);
    closelog();
    free(line);
    return NULL;
}

/* In a thread, since a log daemon that is stuck blocks its writers. The caller owns the line. */
static char *log_line(const struct report *report, const char *words)
{
    AUTO_FREE char *name = name_job(report);
    char *line = alloc_format("%s (process %d): %s", name, report->snapshot.scope.root, words);
    char *clean = text_clean(line, TEXT_FOR_TERMINAL);
    pthread_t thread;
    struct timespec deadline;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LOG_LIMIT / SECOND;
    if (!threads_start(&thread, send_to_log, clean))
        free(clean);
    else if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
    return line;
}

void notify_say(const struct responder *responder, const struct report *report, const char *format,
                ...)
{
    AUTO_FREE char *words = ALLOC_FORMAT_OWN(format);

    if (notify_is_for_sweep(responder)) {
        AUTO_FREE char *line = log_line(report, words);

        if (roundup_take_remark(responder->roundup, report, words, line))
            return;
        alloc_replace(&words, TAKE(line));
    } else if (responder->audience == AUDIENCE_SCHEDULER) {
        AUTO_FREE char *name = name_job(report);
        alloc_replace(&words, alloc_format("%s: %s", name, words));
    }
    stderr_say("%s", words);
}

/* Nobody asked for this text, and a pipe may lead to a job's log or to mail. */
static struct report fit_for(const struct report *report, int stream)
{
    struct report shown = *report;

    shown.snapshot.is_for_others = exposure_of_stream(stream) != EXPOSURE_NONE;
    return shown;
}

/* The stream is the job's too, and a progress bar leaves its line unfinished. */
static void print_on_new_line(FILE *out, const struct responder *responder,
                              const struct report *report, int stream)
{
    const struct report shown = fit_for(report, stream);

    if (report->judgement.findings.count > 0)
        fputc('\n', out);
    text_view_findings(out, &shown, responder->settings.is_verbose);
}

void notify_user(const struct responder *responder, const struct report *report)
{
    struct text text;

    print_on_new_line(text_begin(&text), responder, report, STDERR_FILENO);
    AUTO_FREE char *words = text_end(&text);
    stderr_write(words, strlen(words));
}

void notify_cron(const struct responder *responder, const struct report *report, const char *path)
{
    if (!responder->settings.is_verbose && roundup_take_findings(responder->roundup, report, path))
        return;

    AUTO(script_name_clear) struct renamed renamed;
    script_name_apply(&renamed, responder, report);

    const struct report shown = fit_for(&renamed.report, STDOUT_FILENO);
    text_view_choose(responder->settings.is_verbose)(stdout, &shown);
    putchar('\n');
    if (path) {
        line_print(stdout, "The report is in %s", path);
        putchar('\n');
    }
    fflush(stdout);
}

/* A hook's standard output is the job's own. */
static void print_for_owner(const struct responder *responder, const struct report *report)
{
    const char *path = responder->done.report_path;

    print_on_new_line(stdout, responder, report, STDOUT_FILENO);
    if (path)
        line_print(stdout, "hangdog: the report is in %s", path);
    fflush(stdout);
}

static void announce(const struct responder *responder, const struct report *report,
                     const struct finding *finding)
{
    const char *kind = finding_kind_name(finding);
    const char *confidence = confidence_names.items[finding->confidence];
    const char *path = responder->done.report_path ?: "not written";

    if (notify_is_for_sweep(responder)) {
        AUTO_FREE char *words =
            alloc_format("%s (%s), fingerprint %016" PRIx64 ", report %s: %s", kind, confidence,
                         finding->fingerprint, path, finding->summary ?: "");
        free(log_line(report, words));
    } else if (responder->audience == AUDIENCE_SCHEDULER) {
        notify_say(responder, report, "%s (%s), report %s: %s", kind, confidence, path,
                   finding->summary);
    }
}

void notify_saved(struct responder *responder, const struct report *report)
{
    bool is_unprinted = false;

    VEC_EACH (finding, &report->judgement.findings) {
        struct finding_actions *done = actions_for(&responder->done, finding);

        if (notify_is_unprinted(responder, finding)) {
            done->printed = finding->confidence;
            is_unprinted = true;
        }
        if (notify_is_unannounced(responder, finding)) {
            done->announced = finding->confidence;
            announce(responder, report, finding);
        }
    }
    if (is_unprinted)
        notify_cron(responder, report, responder->done.report_path);
    if (responder->audience == AUDIENCE_SCHEDULER && save_may_share(responder, report))
        print_for_owner(responder, report);
}

void notify_leave_to_other(struct responder *responder, const struct report *report)
{
    VEC_EACH (finding, &report->judgement.findings)
        actions_for(&responder->done, finding)->printed = finding->confidence;
}

void notify_if_unknown(struct responder *responder, const struct report *report)
{
    bool is_unknown = report->judgement.verdict == VERDICT_UNKNOWN;

    responder->unknown_looks = is_unknown ? responder->unknown_looks + 1 : 0;
    if (responder->audience == AUDIENCE_USER && responder->unknown_looks == UNKNOWN_LOOKS) {
        VEC_EACH (warning, &report->snapshot.warnings)
            stderr_say("%s", *warning);
    }
    if (responder->audience == AUDIENCE_CRON && is_unknown && !responder->done.printed_unknown) {
        responder->done.printed_unknown = true;
        notify_cron(responder, report, NULL);
    }
}

void notify_withdrawn(const struct responder *responder, const struct report *report,
                      const struct finding_actions *done, const char *cause)
{
    if (notify_is_for_sweep(responder)) {
        AUTO_FREE char *words = alloc_format(
            "finding %016" PRIx64 " is withdrawn: the job has moved on", done->fingerprint);
        free(log_line(report, words));
    } else {
        stderr_say("the %s finding is withdrawn: the job %s", finding_kind_names.items[done->kind],
                   cause);
    }
}

void notify_ending(const struct responder *responder, const struct report *report,
                   const struct finding *cause)
{
    int signal = responder->policy->signal;

    if (notify_is_for_sweep(responder))
        notify_say(responder, report, "ending it with signal %d (%s) for its %s", signal,
                   strsignal(signal), finding_kind_name(cause));
    else
        notify_say(responder, report, "ending %s with signal %d (%s)",
                   cause->kind == FINDING_LEFTOVER ? "what is left" : "the job", signal,
                   strsignal(signal));
}

void notify_undecided(const struct report *report, const char *cause)
{
    AUTO_FREE char *name = name_job(report);

    stderr_say("%s is left alone, since its section of the policy is not known: %s", name,
               cause ?: "its scheduler does not give its name, queue and account");
}
