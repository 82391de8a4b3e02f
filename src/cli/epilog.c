/* hangdog epilog: a scheduler's hook at the end of a job. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/policy_file.h"
#include "epilog/epilog.h"
#include "os/subprocess.h"
#include "os/supervised.h"

static int examine(const struct supervisor *supervisor, void *context)
{
    const struct options *options = context;
    struct epilog epilog = { .watch = options->watch,
                             .supervisor = supervisor,
                             .limit = options->timeout,
                             .may_kill = options->given[OPTION_KILL] };
    AUTO(device_query_clear)
    struct device_query devices = {
        .wait_limit = MIN(options->timeout / 3, DEVICE_QUERY_LIMIT),
    };

    epilog.watch.devices = &devices;
    node_jobs_list(&epilog.node, NODE_CALLER_HOOK);
    if (options->terminate)
        epilog_before_kill(&epilog, options->terminate);
    else
        epilog_find_leftovers(&epilog);
    node_jobs_clear(&epilog.node);
    return 0;
}

static void examine_supervised(void *options)
{
    supervised_run(examine, options, 0, NULL);
}

static int run(const struct options *options)
{
    struct job job = { .extent = JOB_TREE, .root = options->terminate };
    struct options task = *options;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    if (job.root)
        job_set_root(&job, job.root);
    else if (!privilege_limit(PRIVILEGE_WATCH | PRIVILEGE_WRITE |
                              (options->given[OPTION_KILL] ? PRIVILEGE_KILL : 0U)))
        return 0;

    int error =
        subprocess_call(examine_supervised, &task, sizeof task, options->timeout) ? 0 : errno;
    if (job.root)
        respond_terminate(&job);
    if (error && error != ETIMEDOUT)
        diag_say("cannot start the watcher: %s", strerror(error));
    else if (error)
        diag_say("gave up on the job after %s; raise --timeout if the node is just slow",
                 duration_format(options->timeout).text);
    return 0;
}

static const struct option_use uses[] = {
    { OPTION_KILL, .help = "end what the job has left, if it is at least certain or likely (bare "
                           "--kill) to be the job's" },
    { OPTION_CONFIG, .preset = POLICY_FILE_USUAL },
    { OPTION_SIGNAL, "TERM", "the signal that ends it" },
    { OPTION_KILL_AFTER, .preset = "5s" },
    { .id = OPTION_NO_OPT_OUT },
    { .id = OPTION_TERMINATE },
    { OPTION_TIMEOUT, "20s", "give up after this long; --terminate then kills without a report" },
    { OPTION_REPORT, .help = "write the report to this directory, not to the current one or, for "
                             "root, to " EPILOG_ROOT_DIRECTORY },
    { .id = OPTION_VERBOSE },
    { .id = OPTION_RULES },
    { OPTION_STOP, .preset = "safe" },
    { .id = OPTION_NO_LINES },
    { 0 },
};

const struct command epilog_command = {
    .name = "epilog",
    .purpose = "As a scheduler's hook, report what an ended job has left behind",
    .details = "The exit status is always 0.\n",
    .failure_status = 0,
    .needs = PRIVILEGE_WATCH | PRIVILEGE_WRITE | PRIVILEGE_KILL,
    .options = uses,
    .run = run,
};
