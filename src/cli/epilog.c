/* hangdog epilog: a scheduler's hook at the end of a job. */
#include <signal.h>
#include <unistd.h>

#include "base/diag.h"
#include "cli/command.h"
#include "epilog/leftover.h"
#include "epilog/terminate.h"
#include "job/kill.h"
#include "os/subprocess.h"
#include "os/supervised.h"

static int examine(const struct supervisor *supervisor, void *context)
{
    const struct options *options = context;
    struct epilog epilog = { .watch = options->watch,
                             .act = options->act,
                             .limit = options->timeout };

    (void)supervisor; /* the caller has a deadline of its own */
    node_jobs_list(&epilog.node, NODE_CALLER_HOOK);
    if (options->terminate)
        terminate_examine(&epilog, options->terminate);
    else
        leftover_examine(&epilog);
    node_jobs_clear(&epilog.node);
    return 0;
}

static void examine_aside(void *options)
{
    supervised_run(examine, options, 0);
}

/* As Grid Engine would have: the process group. A process that leads none goes with its tree. */
static void kill_job(const struct job *job)
{
    pid_vec survivors = { 0 };

    if (kill(-job->root, SIGKILL) == 0)
        return;
    job_kill(job, SIGKILL, 0, &survivors);
    if (survivors.count)
        diag_say("cannot end process %d: it is stuck in the kernel, or is another user's",
                 survivors.items[0]);
    VEC_FREE(&survivors);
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
    else if (!privilege_limit(PRIVILEGE_WATCH | PRIVILEGE_WRITE | act_needs(&options->act)))
        return 0;

    bool finished = subprocess_call(examine_aside, &task, sizeof task, options->timeout);
    if (job.root)
        kill_job(&job);
    if (!finished)
        diag_say("gave up on the job after %s; raise --timeout if the node is just slow",
                 duration_format(options->timeout).text);
    return 0;
}

static const struct option_use uses[] = {
    { OPTION_KILL, .help = "end what the job has left, if it is at least certain or likely (bare "
                           "--kill) to be the job's" },
    { OPTION_SIGNAL, "TERM", "the signal that ends it" },
    { OPTION_KILL_AFTER, .preset = "5s" },
    { .id = OPTION_TERMINATE },
    { OPTION_TIMEOUT, "20s", "give up after this long; --terminate then kills without a report" },
    { OPTION_REPORT, .help = "write the report to this directory, not to the current one or, for "
                             "root, to " EPILOG_ROOT_DIRECTORY },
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
