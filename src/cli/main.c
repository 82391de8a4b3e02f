#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/policy_file.h"
#include "os/exposure.h"
#include "render/line.h"
#include "render/render.h"
#include "sampler/rounds.h"
#include "worker/main.h"

#define USAGE_STATUS 2

static const struct command *const commands[] = {
    &run_command,    &check_command, &stacks_command, &top_command,   &sweep_command,
    &epilog_command, &judge_command, &show_command,   &waste_command, &doctor_command,
};

/*
 * A closed standard stream must not be taken by the next file that is opened. /dev/null is opened
 * the wrong way round, so that reads and writes still fail, and is closed when a job is executed.
 */
static void reserve_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    }
}

/* Whoever pipes what they have asked for knows where it goes. */
static bool is_output_for_others(void)
{
    return exposure_of_stream(STDOUT_FILENO) == EXPOSURE_OTHERS;
}

static void print_help(void)
{
    puts("Usage: hangdog COMMAND [OPTION]... [ARG]...\n"
         "Say whether a job is hung, why, and how sure that is.\n");
    ARRAY_EACH (command, commands)
        printf("  %-8s%s\n", (*command)->name, (*command)->purpose);
    puts("\n'hangdog COMMAND --help' lists a command's options. The manual is hangdog(1).");
}

/* Output that was not written makes any status a failure. */
static int finish(int status, int failure_status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    diag_say("cannot write to standard output: %s", strerror(errno));
    return failure_status;
}

static unsigned find_needs(const struct command *command, const struct options *options)
{
    if (!command->needs)
        return PRIVILEGE_WATCH | PRIVILEGE_WRITE | PRIVILEGE_GIVE | PRIVILEGE_KILL;

    /* srun, qrsh and ssh start as they would from the caller's shell. */
    if (options->given[OPTION_JOB])
        return PRIVILEGE_LATER;

    unsigned needs = command->needs | respond_needs(&options->watch.act, &options->watch.policy);
    return needs | (site_policy_acts(&options->site) ? PRIVILEGE_WRITE | PRIVILEGE_BECOME : 0U);
}

/* The rule that is wrong may be the one that keeps a way out open. */
static void load_rules(const struct command *command, struct options *options)
{
    rulebook_load(&options->rulebook, &options->rule_paths);
    options->watch.read.rules = options->rulebook.rules;
    if (options->rulebook.faults.count == 0 || command->checks_config)
        return;
    VEC_EACH (fault, &options->rulebook.faults)
        diag_say("%s; until that is mended, no job is ended for a hang", *fault);
    site_policy_disarm(&options->site);
    policy_disarm(&options->watch.policy);
}

static bool takes_rules(const struct command *command)
{
    for (const struct option_use *use = command->options; use && use->id; use++) {
        if (use->id == OPTION_RULES)
            return true;
    }
    return false;
}

static int run(const struct command *command, int argc, char **argv)
{
    static struct options options; /* they, and the rules in them, last as long as the process */

    diag_set_failure_status(command->failure_status);
    if (!privilege_check_executable())
        return command->failure_status;

    enum options_result result = options_read(command, argc, argv, &options);
    if (result == OPTIONS_READ && options.config && !command->checks_config)
        policy_file_load(&options);
    if (result == OPTIONS_READ && takes_rules(command))
        load_rules(command, &options);
    if (result == OPTIONS_REFUSED || !privilege_limit(find_needs(command, &options)))
        return command->failure_status;
    return finish(result == OPTIONS_READ ? command->run(&options) : 0, command->failure_status);
}

int main(int argc, char **argv)
{
    if (argc == 1 && strcmp(argv[0], WORKER_NAME) == 0)
        worker_main(rounds_serve);
    reserve_closed_streams();
    privilege_start_libc(text_init);
    line_init();
    exposure_init();
    render_init(is_output_for_others);
    if (argc < 2) {
        diag_say("usage: hangdog COMMAND [OPTION]... [ARG]...; see 'hangdog --help'");
        return USAGE_STATUS;
    }

    const char *word = argv[1];
    ARRAY_EACH (command, commands) {
        if (strcmp(word, (*command)->name) == 0)
            return run(*command, argc - 1, argv + 1);
    }
    if (strcmp(word, probe_command.name) == 0)
        return run(&probe_command, argc - 1, argv + 1);
    if (text_matches(word, "--help|-h|help")) {
        print_help();
    } else if (text_matches(word, "--version|-V")) {
        puts(PACKAGE_STRING);
    } else {
        diag_say("'%s' is not a command; see 'hangdog --help'", word);
        return USAGE_STATUS;
    }
    return finish(0, USAGE_STATUS);
}
