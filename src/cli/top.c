/* hangdog top: a live view of jobs, their verdicts and their threads. */
#include "top/top.h"
#include "base/alloc.h"
#include "cli/command.h"
#include "cli/targets.h"

#define FAILED 2

static int run(const struct options *options)
{
    static struct roll given; /* it lasts as long as the process */
    AUTO_VEC pid_vec pids = { 0 };

    if (!targets_read(&pids, options))
        return FAILED;
    VEC_EACH (pid, &pids) {
        struct job job = { .extent = JOB_TREE, .follows_sockets = true };

        if (targets_find_root(&job, *pid))
            roll_add_named(&given, job);
    }

    /* The screen would hide the message about a wrong one. */
    if (given.entries.count < pids.count)
        return FAILED;

    struct watch_settings settings = options->watch;
    settings.read.only_own_lines = true; /* the libraries' would be most of a job's cost */
    return top_run(&given, &settings, options->count) ? 0 : FAILED;
}

static const struct option_use uses[] = {
    { OPTION_INTERVAL, "2s", "time between looks, and between the lists of --count" },
    { OPTION_PATIENCE, .preset = "1m" },
    { .id = OPTION_HORIZON },
    { OPTION_COUNT, .help = "print N lists as plain text; into a pipe, one is printed" },
    { .id = OPTION_RULES },
    { OPTION_STOP, .preset = "never" },
    { .id = OPTION_LOCALS },
    { .id = OPTION_NO_LINES },
    { .id = OPTION_DEBUGINFOD },
    { 0 },
};

const struct command top_command = {
    .name = "top",
    .operands = "[PID]...",
    .purpose = "Show your jobs live: each one's verdict, and where its threads are",
    .details = "Press ? for the keys. Exit status: 0, or 2 on failure or bad usage.\n",
    .failure_status = FAILED,
    .options = uses,
    .needs_no_operand = true,
    .needs = PRIVILEGE_WATCH,
    .run = run,
};
