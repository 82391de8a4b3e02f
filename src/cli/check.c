/* hangdog check: judge running processes, with their descendants. */
#include "act/save.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/job_option.h"
#include "cli/targets.h"
#include "render/line.h"
#include "watch/verdict.h"

#define FOLLOW_INTERVAL (5 * SECOND)
#define FOLLOW_PATIENCE (10 * MINUTE)

struct check {
    const struct options *options;
    struct status_summary summary;
};

static void print(struct check *check, const struct report *report)
{
    const struct options *options = check->options;

    if (check->summary.reports.count > 0 && options->format == FORMAT_TEXT)
        putchar('\n');
    VEC_PUSH(&check->summary.reports, report);
    render_view(stdout, report, options->format, text_view_choose(options->watch.act.is_verbose));
    if (options->explain)
        render_explanation(report, options->format);
    fflush(stdout);
}

static void show(struct watched *watched)
{
    struct check *check = watched->context;
    pid_t root = watched->job.root;

    line_end_progress();
    if (watched->looks == 0) {
        diag_say("process %d ended before it could be read", root);
        return;
    }
    if (watched->ended) {
        snapshot_warn(&watched->report.snapshot, "process %d has ended since this look", root);
        watched_judge_event(watched, (struct event){ EVENT_ENDED, .pid = root });
    }
    if (check->options->given[OPTION_REPORT])
        save_report(&watched->responder, &watched->report);
    print(check, &watched->report);
}

static void show_progress(const struct watched *watched)
{
    const struct judgement *judgement = &watched->report.judgement;

    if (judgement->findings.count > 0 || judgement->verdict == VERDICT_UNKNOWN)
        line_end_progress();
    else if (judgement->verdict == VERDICT_WORKING)
        line_progress("process %d is working", watched->job.root);
    else
        line_progress("process %d has been quiet for %s", watched->job.root,
                      duration_format(judgement->quiet_for).text);
}

/* A proved deadlock is ended only once it has lasted the patience, or even the horizon. */
static bool awaits_end(const struct watched *watched)
{
    const struct judgement *judgement = &watched->report.judgement;

    return watched->settings.policy.kill && judgement->findings.count &&
           judgement->findings.items->spared_for;
}

static enum depth until_verdict(struct watched *watched)
{
    const struct check *check = watched->context;
    const struct report *report = &watched->report;

    /* The last look is shown, so it needs its stacks; a snapshot needs all that a finding does. */
    enum depth last = check->options->format == FORMAT_SNAPSHOT ? DEPTH_CONFIRM : DEPTH_STACKS;
    if (watched->looks == 0 || watched->ended)
        return DEPTH_ROUTINE;
    show_progress(watched);
    if (awaits_end(watched)) {
        watched_respond(watched);
        return DEPTH_ROUTINE;
    }
    if (watched->asked != last && !verdict_is_reached(watched))
        return DEPTH_ROUTINE;
    if (report->snapshot.depth < last &&
        (last == DEPTH_CONFIRM || report->judgement.findings.count == 0))
        return last;
    watched->responder.audience = AUDIENCE_CALLER;
    return watched_respond(watched) == RESPONSE_LOOK_AGAIN ? last : DEPTH_NONE;
}

/* A hang that --kill=certain would spare is given the looks that a proof takes. */
static bool has_hung(const struct watched *watched)
{
    return watched->report.judgement.verdict == VERDICT_HUNG && !awaits_end(watched) &&
           (watched->settings.policy.kill != CONFIDENCE_CERTAIN ||
            verdict_has_settled(watched->streak, watched->streak_began_at));
}

static enum depth until_hung(struct watched *watched)
{
    if (watched->looks == 0 && !watched->ended)
        return DEPTH_ROUTINE;
    if (!watched->ended) {
        bool is_last = has_hung(watched);

        show_progress(watched);
        watched->responder.audience = is_last ? AUDIENCE_CALLER : AUDIENCE_USER;

        enum response response = watched_respond(watched);
        if (response == RESPONSE_LOOK_AGAIN || (response == RESPONSE_WATCH_ON && !is_last))
            return DEPTH_ROUTINE;
    }
    show(watched);
    return DEPTH_NONE;
}

static struct watch_settings choose_settings(const struct options *options)
{
    struct watch_settings settings = options->watch;

    /* A kill must leave its evidence behind, and a hook is given a report. */
    if (!settings.act.report && (settings.policy.kill || settings.act.on_hang))
        settings.act.report = "./";
    if (options->follow && !options->given[OPTION_INTERVAL])
        settings.interval = FOLLOW_INTERVAL;
    if (options->follow && !options->given[OPTION_PATIENCE])
        settings.policy.patience = FOLLOW_PATIENCE;
    watch_settings_follow_turns(&settings);
    return settings;
}

static int watch(const struct supervisor *supervisor, void *context)
{
    struct targets *targets = context;
    const struct options *options = targets->options;
    struct check check = { .options = options };
    AUTO(device_query_clear) struct device_query devices = { 0 };
    struct watch_settings settings = choose_settings(options);
    const watched_vec *jobs = &targets->jobs;

    settings.devices = &devices;
    check.summary.incomplete = !targets_start(targets, JOB_TREE, &settings, supervisor, &check);
    loop_run(&(struct loop){ options->follow ? until_hung : until_verdict,
                             .interval = settings.interval },
             jobs->items, jobs->count);

    /* Unless each was shown as it came, they are shown in the order given. */
    VEC_EACH (watched, jobs) {
        if (!options->follow)
            show(*watched);
    }
    return (int)status_print(stdout, &check.summary, options->format);
}

static int check_jobs(const struct options *options)
{
    AUTO(survey_clear) struct survey survey = { 0 };
    AUTO(gather_clear) struct gathering gathering = { .rules = &options->rulebook.rules };
    struct check check = { .options = options };
    bool has_begun = job_option_begin(&survey, options, JOB_OPTION_FOR_VERDICT);

    if (has_begun)
        survey_look(&survey, &gathering);
    VEC_EACH (job, &gathering.jobs) {
        gather_judge(job, options->watch.policy.patience, options->watch.policy.horizon);
        job_option_save(options, &job->whole);
        print(&check, &job->whole);
    }
    check.summary.incomplete = !has_begun || survey.is_incomplete;
    return (int)status_print(stdout, &check.summary, options->format);
}

static int run(const struct options *options)
{
    if (options->given[OPTION_JOB])
        return check_jobs(options);
    if (options->watch.policy.kill && !options->follow && !options->given[OPTION_PATIENCE]) {
        diag_say("--kill needs --patience or --follow: a healthy job can be quiet for %s",
                 duration_format(options->watch.policy.patience).text);
        return STATUS_UNKNOWN;
    }
    return targets_supervise(options, watch, STATUS_UNKNOWN);
}

static const struct option_use uses[] = {
    { .id = OPTION_JOB },
    { .id = OPTION_FOLLOW },
    { OPTION_INTERVAL, "0.25s", "time between looks; 5s with --follow, or else" },
    { OPTION_PATIENCE, "3s",
      "quiet time before a likely or possible finding; 10m with --follow, or else" },
    { .id = OPTION_HORIZON },
    { .id = OPTION_PROGRESS },
    { OPTION_FORMAT, .preset = "text" },
    { .id = OPTION_EXPLAIN },
    { .id = OPTION_KILL },
    { OPTION_SIGNAL, .preset = "TERM" },
    { OPTION_KILL_AFTER, .preset = "5s" },
    { .id = OPTION_ON_HANG },
    { .id = OPTION_REPORT },
    { .id = OPTION_RECORD },
    { .id = OPTION_SNAPSHOTS },
    { .id = OPTION_VERBOSE },
    { .id = OPTION_RULES },
    { OPTION_STOP, .preset = "safe" },
    { .id = OPTION_LOCALS },
    { .id = OPTION_NO_LINES },
    { .id = OPTION_DEBUGINFOD },
    { 0 },
};

const struct command check_command = {
    .name = "check",
    .operands = "PID... | --job ID",
    .purpose = "Judge running processes, with their descendants",
    .details = "Exit status: 0 fine, 1 suspect, 2 hung, 3 could not tell or bad usage.\n",
    .failure_status = STATUS_UNKNOWN,
    .options = uses,
    .formats = FORMATS_OF_STATUS | FORMAT_BIT(FORMAT_SNAPSHOT),
    .needs = PRIVILEGE_WATCH,
    .run = run,
};
