/* hangdog judge: judge saved snapshots, those of one job from several nodes together. */
#include <errno.h>
#include <string.h>

#include "act/account.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/policy_file.h"
#include "cli/sources.h"
#include "format/snapshot.h"
#include "nodes/oversee.h"
#include "os/private_dir.h"

/* A replay must not act merely because this host has a policy file. */
static bool follows_policy(const struct options *options)
{
    return options->given[OPTION_KILL] || options->given[OPTION_CONFIG] ||
           options->given[OPTION_DRY_RUN];
}

static const char *find_conflict(const struct options *options)
{
    if (options->each && follows_policy(options))
        return "--each takes no --kill, --config or --dry-run: only a whole job is acted on";
    if (options->given[OPTION_DRY_RUN] && !options->given[OPTION_KILL] &&
        !options->site.otherwise.section && !options->site.is_faulty)
        return "--dry-run needs --kill or a policy file: without them no job is ended";
    return NULL;
}

static void print_jobs(const struct options *options, struct gathering *gathering,
                       struct status_summary *summary)
{
    VEC_EACH (job, &gathering->jobs) {
        if (summary->reports.count > 0 && options->format == FORMAT_TEXT)
            putchar('\n');
        gather_join(gathering, job, INT64_MIN);
        gather_judge(job, options->given[OPTION_PATIENCE] ? options->watch.policy.patience : 0,
                     options->watch.policy.horizon);
        render_view(stdout, *VEC_PUSH(&summary->reports, &job->whole), options->format,
                    text_view_choose(options->watch.act.is_verbose));
        if (options->explain)
            render_explanation(&job->whole, options->format);
    }
}

static void oversee_jobs(const struct options *options, struct gathering *gathering,
                         const char *state_dir, struct status_summary *summary)
{
    AUTO_FREE char *usual = alloc_format("%s/reports", state_dir);
    AUTO_FREE char *reports = private_dir_prepare(usual);
    bool is_text = options->format == FORMAT_TEXT;
    bool is_monitor = !is_text && options->format != FORMAT_JSON;
    struct overseer overseer = {
        &options->site,
        is_text ? AUDIENCE_CRON : AUDIENCE_MONITOR,
        state_dir,
        reports,
        is_monitor && !options->given[OPTION_KILL] && !options->given[OPTION_DRY_RUN],
        .is_verbose = options->watch.act.is_verbose,
        .trial = trial_begin(&options->site, state_dir, is_text ? stdout : stderr),
    };

    summary->incomplete |= !reports || options->site.is_faulty;
    if (!reports)
        return;
    VEC_EACH (job, &gathering->jobs) {
        gather_join(gathering, job, duration_since_epoch() - GATHER_MAX_AGE);
        oversee_job(&overseer, job);
        VEC_PUSH(&summary->reports, &job->whole);
        if (!is_text)
            render_report(stdout, &job->whole, options->format);
        if (options->explain)
            render_explanation(&job->whole, options->format);
    }
    summary->incomplete |= overseer.is_incomplete;
    summary->has_asked_scheduler = overseer.control.has_asked;
    summary->is_scheduler_down = overseer.control.outage;
    oversee_finish(&overseer);
    if (options->format == FORMAT_PROMETHEUS)
        account_add_total(summary, &options->site);
}

/* The lock is taken only now, since a sweep that feeds this may need the same one. */
static void judge_with_state(const struct options *options, struct gathering *gathering,
                             struct status_summary *summary)
{
    AUTO_FREE char *state_dir = private_dir_for_state(options->sweep.state_dir);
    AUTO_CLOSE int lock = state_dir ? private_dir_lock(state_dir) : -1;

    if (lock < 0) {
        summary->incomplete = true;
        return;
    }
    clocks_load(&gathering->clocks, state_dir);
    clocks_compare(&gathering->clocks);
    if (!clocks_save(&gathering->clocks, state_dir))
        diag_say("cannot save the nodes' clocks in %s: %s", state_dir, strerror(errno));
    if (follows_policy(options))
        oversee_jobs(options, gathering, state_dir, summary);
    else
        print_jobs(options, gathering, summary);
}

static int run(const struct options *options)
{
    AUTO(gather_clear)
    struct gathering gathering = { .keeps_apart = options->each,
                                   .rules = &options->rulebook.rules };
    const char *conflict = find_conflict(options);

    if (conflict) {
        diag_say("%s", conflict);
        return STATUS_UNKNOWN;
    }

    /* The scheduler's commands need the environment. */
    if (!follows_policy(options))
        privilege_forget_environment();

    struct sources sources = { &snapshot_document, gather_add, &gathering, .catalog = catalog_new(),
                               .may_be_empty = follows_policy(options) };
    sources_read(&sources, options->operands);
    catalog_free(sources.catalog);

    struct status_summary summary = { .incomplete = sources.faults > 0 ||
                                                    options->rulebook.faults.count > 0 };
    if (follows_policy(options) || options->sweep.state_dir) {
        judge_with_state(options, &gathering, &summary);
    } else {
        clocks_compare(&gathering.clocks);
        print_jobs(options, &gathering, &summary);
    }
    return (int)status_print(stdout, &summary, options->format);
}

static const struct option_use uses[] = {
    { OPTION_PATIENCE, .help = "quiet time before a likely or possible finding, instead of the "
                               "policy's or the one that the snapshot was taken with" },
    { .id = OPTION_HORIZON },
    { OPTION_FORMAT, .preset = "text" },
    { .id = OPTION_EXPLAIN },
    { OPTION_EACH, .help = "judge every look in turn" },
    { .id = OPTION_VERBOSE },
    { .id = OPTION_RULES },
    { OPTION_CONFIG, POLICY_FILE_USUAL, "follow this policy: warn owners and end jobs as it says" },
    { .id = OPTION_KILL },
    { .id = OPTION_DRY_RUN },
    { OPTION_STATE_DIR, .help = "where to remember warnings and the nodes' clocks" },
    { 0 },
};

const struct command judge_command = {
    .name = "judge",
    .operands = "FILE|DIRECTORY|-...",
    .purpose = "Judge saved snapshots, those of one job's nodes together",
    .details = "A FILE has what --format snapshot or --snapshots wrote, a DIRECTORY is searched\n"
               "for *.json files, and - is standard input. Only --config, --kill and --dry-run\n"
               "bring in the policy; as text, each finding is then printed once.\n"
               "Exit status: 0 fine, 1 suspect, 2 hung, 3 could not tell or bad usage.\n",
    .failure_status = STATUS_UNKNOWN,
    .options = uses,
    .formats = FORMATS_OF_STATUS,
    .needs = PRIVILEGE_READ,
    .run = run,
};
