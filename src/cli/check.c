/* hangdog check: judge running processes, with their descendants. */
#include "base/diag.h"
#include "cli/command.h"
#include "cli/targets.h"
#include "os/supervised.h"
#include "render/line.h"

#define FOLLOW_INTERVAL (5 * SECOND)
#define FOLLOW_PATIENCE (10 * MINUTE)

struct check {
    const struct options *options;
    struct targets targets;
    struct status_summary summary;
    bool printed;
};

static void show(struct subject *subject, void *context)
{
    struct check *check = context;
    struct report *report = watch_report(subject->watch);

    line_end_progress();
    if (subject->looks == 0) {
        diag_say("process %d ended before it could be read", subject->job.root);
        return;
    }
    if (subject->ended) {
        /* Whatever was thought of it, it was not stuck for good. */
        judgement_clear(&report->judgement);
        report->judgement.verdict = VERDICT_WORKING;
        report->judgement.quiet_for = 0;
        snapshot_warn(&report->snapshot, "process %d has ended since this look", subject->job.root);
        subject->actor.saved = false;
    }
    if (check->options->given[OPTION_REPORT])
        act_save(&subject->actor, report);
    VEC_PUSH(&check->summary.entries, (struct status_entry){ report, subject->job.root });

    if (check->printed && check->options->format == FORMAT_TEXT)
        putchar('\n');
    check->printed = true;
    render_report(stdout, report, check->options->format);
    fflush(stdout);
}

static void show_progress(const struct subject *subject, const struct report *report)
{
    if (report->judgement.findings.count > 0 || report->judgement.verdict == VERDICT_UNKNOWN)
        line_end_progress();
    else if (report->judgement.verdict == VERDICT_WORKING)
        line_progress("process %d is working", subject->job.root);
    else
        line_progress("process %d has been quiet for %s", subject->job.root,
                      duration_format(report->judgement.quiet_for).text);
}

static struct loop_plan make_plan(struct check *check)
{
    const struct options *options = check->options;
    struct loop_plan plan = { LOOP_TO_VERDICT, options->watch, options->act, .context = check,
                              .looked = show_progress };

    /* A kill must leave its evidence behind, and a hook is promised a report. */
    if (!plan.act.report && (plan.act.kill || plan.act.on_hang))
        plan.act.report = "./";
    if (options->follow) {
        plan.goal = LOOP_TO_HANG;
        plan.show = show;
        if (!options->given[OPTION_INTERVAL])
            plan.watch.interval = FOLLOW_INTERVAL;
        if (!options->given[OPTION_PATIENCE])
            plan.watch.patience = FOLLOW_PATIENCE;
    }
    return plan;
}

static int judge(const struct supervisor *supervisor, void *context)
{
    struct check *check = context;
    struct loop_plan plan = make_plan(check);

    check->summary.incomplete = !targets_start(&check->targets, JOB_TREE, &plan);
    loop_run(&plan, supervisor, check->targets.subjects.items, check->targets.subjects.count, -1);

    /* Unless each was shown as it came, they are shown in the order given. */
    VEC_EACH (subject, &check->targets.subjects) {
        if (!plan.show)
            show(subject, check);
    }
    render_status(stdout, &check->summary, check->options->format);
    return (int)status_code(&check->summary);
}

static int run(const struct options *options)
{
    struct check check = { .options = options };
    int status = STATUS_UNKNOWN;

    if (options->act.kill && !options->follow && !options->given[OPTION_PATIENCE])
        diag_say("--kill needs --patience or --follow: a healthy job can be quiet for %s",
                 duration_format(options->watch.patience).text);
    else if (targets_read(&check.targets, options))
        status = supervised_run(judge, &check, STATUS_UNKNOWN);
    targets_clear(&check.targets);
    return status;
}

static const struct option_use uses[] = {
    { .id = OPTION_FOLLOW },
    { OPTION_INTERVAL, "0.25s", "time between looks; 5s with --follow, or else" },
    { OPTION_PATIENCE, "3s",
      "quiet time before a likely or possible finding; 10m with --follow, or else" },
    { OPTION_FORMAT, .preset = "text" },
    { .id = OPTION_KILL },
    { OPTION_SIGNAL, .preset = "TERM" },
    { OPTION_KILL_AFTER, .preset = "5s" },
    { .id = OPTION_ON_HANG },
    { .id = OPTION_REPORT },
    { .id = OPTION_RECORD },
    { OPTION_STOP, .preset = "safe" },
    { .id = OPTION_NO_LINES },
    { .id = OPTION_DEBUGINFOD },
    { 0 },
};

const struct command check_command = {
    .name = "check",
    .operands = "PID...",
    .purpose = "Judge running processes, with their descendants",
    .details = "Exit status: 0 fine, 1 suspect, 2 hung, 3 could not tell or bad usage.\n",
    .failure_status = STATUS_UNKNOWN,
    .options = uses,
    .formats = FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_BRIEF) |
               FORMAT_BIT(FORMAT_NAGIOS) | FORMAT_BIT(FORMAT_PROMETHEUS),
    .needs = PRIVILEGE_WATCH,
    .run = run,
};
