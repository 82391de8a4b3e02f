#include "render/text.h"

#include "base/alloc.h"
#include "base/text.h"
#include "format/ids.h"
#include "render/describe.h"
#include "render/line.h"
#include "render/listing.h"
#include "render/screen.h"
#include "render/tasks.h"

#define FEW_PLACES 4
#define FEW_TASKS 8
#define LOG_LEAD "hangdog: "

static const struct verdict_words {
    const char *meaning;
    bool is_quiet;
    enum tone tone;
} verdict_words[] = {
    [VERDICT_UNKNOWN] = { "hangdog could not see enough to tell", false, TONE_DOUBT },
    [VERDICT_WORKING] = { "the job is making progress", false, TONE_GOOD },
    [VERDICT_WAITING] = { "nothing shows that the job is stuck", true, TONE_GOOD },
    [VERDICT_SUSPECT] = { "the job may be stuck", true, TONE_DOUBT },
    [VERDICT_HUNG] = { "the job is stuck", true, TONE_BAD },
    [VERDICT_CRASHED] = { "the job got a fatal signal", false, TONE_BAD },
};

static void print_verdict(FILE *out, const struct report *report)
{
    const struct verdict_words *words = &verdict_words[report->judgement.verdict];
    const char *name = verdict_names.items[report->judgement.verdict];
    AUTO_FREE char *how = report->recovery.time ? describe_recovery(report->recovery) : NULL;

    if (how)
        line_stress(out, TONE_GOOD, "recovered: the job %s; below is how it was stuck", how);
    else if (words->is_quiet && report->judgement.quiet_for > 0)
        line_stress(out, words->tone, "%s: %s; quiet for %s", name, words->meaning,
                    duration_format(report->judgement.quiet_for).text);
    else
        line_stress(out, words->tone, "%s: %s", name, words->meaning);
}

static void print_time(FILE *out, const char *lead, const struct snapshot *snapshot)
{
    if (snapshot->time.tv_sec != 0)
        line_print(out, "%s%s.%03d UTC%s%s", lead,
                   duration_format_date(snapshot->time.tv_sec, DATE_FOR_PEOPLE).text,
                   (int)(snapshot->time.tv_nsec / MILLISECOND), snapshot->host ? " on " : "",
                   snapshot->host ?: "");
}

static void print_job(FILE *out, const struct job_identity *job)
{
    AUTO_FREE char *id = describe_job_as_scheduler(job);

    if (job->command.count > 0) {
        AUTO_FREE char *command = describe_command(&job->command);
        line_print(out, "  command: %s", command);
    }
    if (id)
        line_print(out, "  job:     %s (%s%s%s)", id, job->scheduler ?: "unknown scheduler",
                   job->own_id ? ", JobId=" : "", job->own_id ?: "");
    if (job->user)
        line_print(out, "  user:    %s", job->user);
    if (job->gpus)
        line_print(out, "  given:   %d GPU%s", job->gpus, job->gpus == 1 ? "" : "s");
}

static void print_evidence(FILE *out, const char *lead, const struct finding *finding,
                           bool is_for_others)
{
    screen_print_title(out, lead, finding);
    if (finding->summary)
        line_wrap(out, "  ", "%s", finding->summary);
    for (size_t i = 0; i < finding->blame.count && i < FEW_PLACES; i++)
        screen_print_place(out, finding, &finding->blame.items[i], is_for_others);
    VEC_EACH (input, &finding->inputs)
        line_print(out, "  %s", *input);
    VEC_EACH (line, &finding->evidence)
        line_wrap(out, "  - ", "%s", *line);
}

void text_view_finding(FILE *out, const struct finding *finding)
{
    print_evidence(out, "", finding, false);
}

void text_view_advice(FILE *out, const struct finding *finding)
{
    if (finding->advice)
        line_wrap(out, "  Advice: ", "%s", finding->advice);
}

static void print_heading(FILE *out, const struct report *report)
{
    AUTO(string_vec_clear) string_vec devices = describe_devices(&report->snapshot);

    print_verdict(out, report);
    print_job(out, &report->snapshot.job);
    VEC_EACH (line, &devices)
        line_print(out, "  %-9s%s", line == devices.items ? "uses:" : "", *line);
    print_time(out, "  seen:    ", &report->snapshot);
}

static void print_judgement(FILE *out, const struct report *report)
{
    print_heading(out, report);
    VEC_EACH (finding, &report->judgement.findings) {
        fputc('\n', out);
        print_evidence(out, "", finding, report->snapshot.is_for_others);
        text_view_advice(out, finding);
    }
}

static void print_warnings(FILE *out, const struct report *report)
{
    if (report->snapshot.warnings.count > 0)
        fputc('\n', out);
    VEC_EACH (warning, &report->snapshot.warnings)
        line_wrap(out, "warning: ", "%s", *warning);
}

/* Where a finding singles out none of its threads, they are all of interest. */
static void add_culprits(pid_vec *tids, const struct finding *finding)
{
    for (size_t i = 0; i < (finding->culprits ?: finding->threads.count); i++)
        VEC_PUSH(tids, finding->threads.items[i]);
}

static void print_stacks_but(FILE *out, const struct snapshot *snapshot, const pid_vec *left_out)
{
    AUTO(group_vec_clear) group_vec groups = group_all_but(snapshot, left_out);

    VEC_EACH (process, &snapshot->processes) {
        AUTO_FREE char *words = describe_process(process);
        size_t count = process->threads.count;
        line_print(out, "process %s: %zu thread%s", words, count, count == 1 ? "" : "s");
    }
    listing_full(out, &groups);
    VEC_EACH (process, &snapshot->processes)
        tasks_print(out, process, SIZE_MAX);
}

void text_view_verbose(FILE *out, const struct report *report)
{
    AUTO_VEC pid_vec tids = { 0 };

    VEC_EACH (finding, &report->judgement.findings)
        add_culprits(&tids, finding);
    ids_sort(&tids);

    AUTO(group_vec_clear) group_vec culprits = group_these(&report->snapshot, &tids);
    AUTO(group_vec_clear) group_vec others = group_all_but(&report->snapshot, &tids);

    print_judgement(out, report);
    listing_full(out, &culprits);
    for (size_t i = 0; culprits.count > 0 && i < report->snapshot.processes.count; i++)
        tasks_print(out, &report->snapshot.processes.items[i], FEW_TASKS);
    if (others.count > 0)
        fputs(culprits.count > 0 ? "\nOther threads:\n" : "\nThreads:\n", out);
    listing_folded(out, &others);
    print_warnings(out, report);
}

void text_view_report(FILE *out, const struct report *report)
{
    if (report->judgement.findings.count == 0) {
        text_view_verbose(out, report);
        return;
    }
    print_heading(out, report);
    VEC_EACH (finding, &report->judgement.findings) {
        fputc('\n', out);
        screen_print(out, "", finding, &report->snapshot);
    }
    print_warnings(out, report);
}

text_view *text_view_choose(bool is_verbose)
{
    return is_verbose ? text_view_verbose : text_view_report;
}

void text_view_in_full(FILE *out, const struct report *report)
{
    print_judgement(out, report);
    if (report->snapshot.processes.count > 0)
        fputc('\n', out);
    print_stacks_but(out, &report->snapshot, &(pid_vec){ 0 });
    print_warnings(out, report);
}

void text_view_stacks(FILE *out, const struct report *report)
{
    print_time(out, "", &report->snapshot);
    print_stacks_but(out, &report->snapshot, &(pid_vec){ 0 });
    print_warnings(out, report);
}

void text_view_own_stacks(FILE *out, const struct report *view)
{
    AUTO_VEC pid_vec others = { 0 };

    THREAD_EACH (process, thread, &view->snapshot) {
        if (thread->stack ? thread->stack->count == 0 : thread->state == THREAD_ZOMBIE)
            VEC_PUSH(&others, thread->tid);
    }
    ids_sort(&others);
    print_time(out, "", &view->snapshot);
    print_stacks_but(out, &view->snapshot, &others);
    if (others.count > 0)
        fprintf(out, "\n%zu thread%s no frame of your own code\n", others.count,
                others.count == 1 ? " has" : "s have");
    print_warnings(out, view);
}

static void print_with_stacks(FILE *out, const struct finding *finding,
                              const struct snapshot *snapshot)
{
    AUTO_VEC pid_vec tids = { 0 };

    add_culprits(&tids, finding);
    ids_sort(&tids);

    AUTO(group_vec_clear) group_vec culprits = group_these(snapshot, &tids);
    print_evidence(out, LOG_LEAD, finding, snapshot->is_for_others);
    listing_short(out, &culprits);
    text_view_advice(out, finding);
}

void text_view_findings(FILE *out, const struct report *report, bool is_verbose)
{
    VEC_EACH (finding, &report->judgement.findings) {
        if (is_verbose)
            print_with_stacks(out, finding, &report->snapshot);
        else
            screen_print(out, LOG_LEAD, finding, &report->snapshot);
    }
    VEC_EACH (warning, &report->snapshot.warnings)
        line_wrap(out, "  Warning: ", "%s", *warning);
}
