/* hangdog sweep: judge every job on this node, remembering earlier sweeps. */
#include "sweep/sweep.h"

#include "base/diag.h"
#include "cli/command.h"
#include "cli/policy_file.h"

static const char *find_conflict(const struct options *options)
{
    const struct selection *selection = &options->sweep.selection;

    if (selection->all && options->given[OPTION_KILL])
        return "--all refuses --kill: name what may be killed with --user or --name";
    if (selection->all && (selection->users.count || selection->names.count))
        return "--all takes no --user or --name; narrow it with --exclude-user or --exclude-name";
    if (options->given[OPTION_DRY_RUN] && !options->given[OPTION_KILL] &&
        !options->site.otherwise.section && !options->site.is_faulty)
        return "--dry-run needs --kill or a policy file: without them a sweep ends no job";
    if (options->format == FORMAT_SNAPSHOT && options->rulebook.faults.count > 0)
        return "no snapshot is given meanwhile, as it could lack what would spare a job";
    return NULL;
}

static int run(const struct options *options)
{
    const char *conflict = find_conflict(options);

    if (conflict) {
        diag_say("%s", conflict);
        return STATUS_UNKNOWN;
    }

    /* A monitor, a snapshot and a user's look leave acting to the site's own sweep. */
    struct sweep_settings sweep = options->sweep;
    bool is_told_to_act = options->given[OPTION_KILL];
    bool is_the_sites = options->format == FORMAT_TEXT && privilege_is_held();

    /* --all takes in the node's daemons. */
    sweep.only_reports =
        sweep.selection.all || !(is_told_to_act || is_the_sites || options->given[OPTION_DRY_RUN]);
    sweep.is_keep_given = options->given[OPTION_KEEP];
    sweep.keeps_ledger =
        !sweep.selection.all &&
        (is_told_to_act || (privilege_is_held() && options->format != FORMAT_SNAPSHOT));
    return (int)sweep_run(&sweep, options->watch, options->format);
}

static const struct option_use uses[] = {
    { OPTION_PATIENCE, "10m", "quiet time, over any number of sweeps, before a finding" },
    { .id = OPTION_HORIZON },
    { OPTION_INTERVAL, "0.25s", "time between the few looks of one sweep" },
    { OPTION_FORMAT, .preset = "text" },
    { .id = OPTION_USER },
    { .id = OPTION_NAME },
    { .id = OPTION_ALL },
    { .id = OPTION_EXCLUDE_USER },
    { .id = OPTION_EXCLUDE_NAME },
    { OPTION_CONFIG, .preset = POLICY_FILE_USUAL },
    { .id = OPTION_KILL },
    { .id = OPTION_DRY_RUN },
    { OPTION_SIGNAL, "TERM", "end jobs with this signal, and not through their scheduler" },
    { OPTION_KILL_AFTER, .preset = "5s" },
    { .id = OPTION_NO_OPT_OUT },
    { .id = OPTION_ON_HANG },
    { .id = OPTION_STATE_DIR },
    { OPTION_REPORT, .help = "write reports to this directory, not to reports/ in the state's" },
    { OPTION_KEEP, .preset = "200" },
    { .id = OPTION_VERBOSE },
    { .id = OPTION_RULES },
    { OPTION_STOP, .preset = "safe" },
    { .id = OPTION_NO_LINES },
    { 0 },
};

const struct command sweep_command = {
    .name = "sweep",
    .purpose = "Judge every job on this node, remembering earlier sweeps",
    .details = "As text, each finding is printed once. The other formats give the present state.\n"
               "They, and an ordinary user's sweep, warn and end jobs only with --kill.\n"
               "Exit status: 0 fine, 1 suspect, 2 hung, 3 could not tell or bad usage.\n",
    .failure_status = STATUS_UNKNOWN,
    .needs = PRIVILEGE_WATCH,
    .options = uses,
    .formats = FORMATS_OF_STATUS | FORMAT_BIT(FORMAT_SNAPSHOT),
    .run = run,
};
