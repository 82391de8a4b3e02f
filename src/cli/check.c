/* hangdog check: judge running processes, with their descendants. */
#include "act/save.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/targets.h"
#include "judge/next_look.h"
#include "render/line.h"

#define FOLLOW_INTERVAL (5 * SECOND)
#define FOLLOW_PATIENCE (10 * MINUTE)

/* A deadlock beside a busy thread takes some looks to prove, so no verdict is final before them. */
#define SETTLING_LOOKS 7
#define SETTLING_TIME (2 * SECOND)

struct check {
    const struct options *options;
    struct status_summary summary;
};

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

    if (check->summary.reports.count > 0 && check->options->format == FORMAT_TEXT)
        putchar('\n');
    VEC_PUSH(&check->summary.reports, &watched->report);
    render_view(stdout, &watched->report, check->options->format,
                text_view_choose(check->options->watch.act.is_verbose));
    if (check->options->explain)
        render_explanation(&watched->report, check->options->format);
    fflush(stdout);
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

static bool has_settled(unsigned looks, duration since)
{
    return looks >= SETTLING_LOOKS && duration_now() - since >= SETTLING_TIME;
}

/* A proved deadlock is ended only once it has lasted the patience, or even the horizon. */
static bool awaits_end(const struct watched *watched)
{
    const struct judgement *judgement = &watched->report.judgement;

    return watched->settings.policy.kill && judgement->findings.count &&
           judgement->findings.items->spared_for;
}

/* Whether more looks could not change the verdict, within about the patience. */
static bool has_verdict(const struct watched *watched)
{
    const struct judgement *judgement = &watched->report.judgement;

    VEC_EACH (finding, &judgement->findings) {
        if (finding->confidence == CONFIDENCE_CERTAIN)
            return true;
    }
    if (judgement->verdict == VERDICT_UNKNOWN && watched->streak >= UNKNOWN_LOOKS)
        return true;
    if (device_query_is_pending(watched->settings.devices) && !watched->devices_asked_at &&
        judgement->verdict != VERDICT_WORKING)
        return false;
    if (!has_settled(watched->looks, watched->first_look_at) ||
        (judgement->findings.count == 0 &&
         next_look_may_find_stall(&watched->report.snapshot, watched->settings.policy.patience,
                                  SECOND + watched->settings.interval)))
        return false;

    /* Under --progress, only a change of the files shows that the job works. */
    const struct file_progress *files = &watched->report.snapshot.files;
    if (files->paths && !files->changed_at)
        return judgement->quiet_for >= watched->settings.policy.patience;
    if (judgement->verdict == VERDICT_WORKING &&
        has_settled(watched->streak, watched->streak_began_at))
        return true;

    /* A quiet spell that began a little after the first look is waited out, but no later one. */
    duration patience = watched->settings.policy.patience;
    duration not_quiet = duration_now() - watched->first_look_at - judgement->quiet_for;
    return judgement->findings.count || judgement->quiet_for >= patience ||
           not_quiet > SETTLING_TIME + watched->settings.interval + patience / 10;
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
    if (watched->asked != last && !has_verdict(watched))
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
            has_settled(watched->streak, watched->streak_began_at));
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

static int run(const struct options *options)
{
    if (options->watch.policy.kill && !options->follow && !options->given[OPTION_PATIENCE]) {
        diag_say("--kill needs --patience or --follow: a healthy job can be quiet for %s",
                 duration_format(options->watch.policy.patience).text);
        return STATUS_UNKNOWN;
    }
    return targets_supervise(options, watch, STATUS_UNKNOWN);
}

static const struct option_use uses[] = {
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
    .operands = "PID...",
    .purpose = "Judge running processes, with their descendants",
    .details = "Exit status: 0 fine, 1 suspect, 2 hung, 3 could not tell or bad usage.\n",
    .failure_status = STATUS_UNKNOWN,
    .options = uses,
    .formats = FORMATS_OF_STATUS | FORMAT_BIT(FORMAT_SNAPSHOT),
    .needs = PRIVILEGE_WATCH,
    .run = run,
};
