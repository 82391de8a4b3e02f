/* hangdog run: run a job and watch all its processes. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "cli/command.h"
#include "os/users.h"
#include "run/watcher.h"
#include "sched/sched.h"

static bool avoids_output(const char *option, const char *path)
{
    bool is_output = path && strcmp(path, "/dev/stdout") == 0;

    if (is_output)
        diag_say("%s '%s': standard output is the job's alone; give a file", option, path);
    return !is_output;
}

static bool are_consistent(const struct options *options)
{
    if (options->watch.act.done_if && !options->given[OPTION_KILL] && !options->timeout &&
        !options->config) {
        diag_say("--done-if needs --kill or --timeout: it is asked only after hangdog has ended "
                 "the job");
        return false;
    }
    if ((options->given[OPTION_FINISH] || options->retries) && !options->given[OPTION_KILL] &&
        !options->config) {
        diag_say("%s", options->retries ? "--retry needs --kill: a command is started again only "
                                          "after hangdog has ended it for a hang"
                                        : "--finish needs --kill, which says what to do with a job "
                                          "that cannot be finished");
        return false;
    }
    if (options->report_signal == SIGKILL || options->report_signal == SIGSTOP ||
        options->report_signal == SIGCONT) {
        diag_say("--report-on cannot take KILL, STOP or CONT; choose a signal such as USR1");
        return false;
    }
    return avoids_output("--report", options->watch.act.report) &&
           avoids_output("--record", options->watch.act.record) &&
           avoids_output("--snapshots", options->watch.act.snapshots);
}

/* A job that always hangs must not go round for ever. */
static struct act_settings cap_reruns(const struct options *options)
{
    struct act_settings act = options->watch.act;

    if ((sched_is_rerun_status(act.hang_status) || options->given[OPTION_MAX_RERUNS]) &&
        sched_count_reruns() >= options->max_reruns) {
        diag_say("this is the job's last rerun: if it hangs, the status will be %d, not %d",
                 RESPOND_ENDED_STATUS, act.hang_status);
        act.hang_status = RESPOND_ENDED_STATUS;
    }
    return act;
}

/* Inside the job, the exit status is what tells the scheduler, so the end is always by signals. */
static policy_vec list_policies(const struct options *options)
{
    AUTO(job_identity_clear) struct job_identity job = { 0 };
    policy_vec policies = { 0 };

    if (!options->config) {
        VEC_PUSH(&policies, options->watch.policy)->heeds_overrides =
            options->allow_opt_out && !options->no_opt_out;
        return policies;
    }
    sched_identify(&job);
    alloc_replace(&job.user, users_name(NULL, geteuid()));
    policies = site_policies_for(&options->site, &job, text_basename(*options->operands));
    VEC_EACH (policy, &policies) {
        policy->ending = ENDING_SIGNAL;
        policy->ledger = NULL; /* it is the site's, and no job may write it */
    }
    return policies;
}

static int run(const struct options *options)
{
    const char *name = options->operands[0];
    AUTO_FREE char *hint = NULL;

    if (!are_consistent(options))
        return EXEC_FAILED;
    if (options->given[OPTION_KILL] && names_find(&confidence_names, name) >= 0)
        hint = alloc_format("if that is the level for --kill, write --kill=%s", name);

    AUTO_VEC policy_vec policies = list_policies(options);
    struct watch_settings settings = options->watch;
    settings.act = cap_reruns(options);
    settings.policies = &policies;
    settings.policy = policies.items[policies.count - 1];
    settings.timeout = options->timeout;
    return parent_run(&(struct launch){ .argv = options->operands,
                                        .argv0 = options->argv0,
                                        .report_signal = options->report_signal,
                                        .hint = hint,
                                        .retries = options->retries,
                                        .catch_crashes = options->catch_crashes },
                      watcher_run, &settings);
}

static const struct option_use uses[] = {
    { OPTION_INTERVAL, .preset = "5s" },
    { OPTION_PATIENCE, .preset = "10m" },
    { .id = OPTION_HORIZON },
    { .id = OPTION_PROGRESS },
    { .id = OPTION_KILL },
    { .id = OPTION_FINISH },
    { .id = OPTION_RETRY },
    { .id = OPTION_TIMEOUT },
    { OPTION_SIGNAL, .preset = "TERM" },
    { OPTION_KILL_AFTER, .preset = "5s" },
    { OPTION_HANG_STATUS, .preset = "124" },
    { OPTION_MAX_RERUNS, .preset = "1" },
    { .id = OPTION_DONE_IF },
    { .id = OPTION_ON_HANG },
    { OPTION_REPORT, "./", "on a finding, write the JSON report to this file or directory" },
    { .id = OPTION_REPORT_ON },
    { .id = OPTION_RECORD },
    { .id = OPTION_SNAPSHOTS },
    { .id = OPTION_VERBOSE },
    { .id = OPTION_RULES },
    { OPTION_STOP, .preset = "safe" },
    { .id = OPTION_CATCH_CRASHES },
    { .id = OPTION_LOCALS },
    { .id = OPTION_NO_LINES },
    { .id = OPTION_DEBUGINFOD },
    { .id = OPTION_ARGV0 },
    { .id = OPTION_CONFIG },
    { .id = OPTION_ALLOW_OPT_OUT },
    { OPTION_NO_OPT_OUT, .help = "ignore them after all" },
    { 0 },
};

const struct command run_command = {
    .name = "run",
    .operands = "[--] COMMAND [ARG]...",
    .purpose = "Run a job and watch all its processes",
    .details = "The exit status is the job's own, or: 124 hangdog ended the job, 125 hangdog\n"
               "failed before starting it, 126 COMMAND cannot be run, 127 it was not found.\n",
    .failure_status = EXEC_FAILED,
    .options = uses,
    .takes_command = true,
    .needs = PRIVILEGE_LATER,
    .run = run,
};
