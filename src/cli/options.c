#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/value.h"

#define FIELD(member) offsetof(struct options, member)

static const struct row {
    const char *name;
    const char *value; /* as --help calls it; NULL for a flag */
    enum value_type type;
    size_t field;
    const char *help;
    char letter;
    const char *bare; /* the value if none is given, for an option that allows that */
} rows[OPTION_END] = {
    [OPTION_ALL] = { "all", NULL, VALUE_FLAG, FIELD(sweep.selection.all),
                     .help = "look at every process, not only schedulers' jobs" },
    [OPTION_ALL_STACKS] = { "all-stacks", NULL, VALUE_FLAG, FIELD(all_stacks),
                            .help = "print every stack in full, not only the culprits'" },
    [OPTION_ALLOW_OPT_OUT] = { "allow-opt-out", NULL, VALUE_FLAG, FIELD(allow_opt_out),
                               .help = "heed the job's HANGDOG_PATIENCE and HANGDOG_KILL" },
    [OPTION_ARGV0] = { "argv0", "NAME", VALUE_NAME, FIELD(argv0),
                       .help = "give the command this name, such as -bash for a login shell" },
    [OPTION_BY] = { "by", "KEY", VALUE_WASTE_KEY, FIELD(by),
                    .help = "total by user, queue, account, outcome or bug" },
    [OPTION_CATCH_CRASHES] = { "catch-crashes", NULL, VALUE_FLAG, FIELD(catch_crashes),
                               .help = "stay attached, and report where any process crashes" },
    [OPTION_CONFIG] = { "config", "FILE", VALUE_PATH, FIELD(config),
                        .help = "the site's policy: see hangdog-policy(5)" },
    [OPTION_COUNT] = { "count", "N", VALUE_COUNT, FIELD(count), .help = "take N samples" },
    [OPTION_DEBUG_DIR] = { "debug-dir", "DIR", VALUE_PATH, FIELD(debug_dir),
                           .help = "with --symbolize, look for the files in DIR first" },
    [OPTION_DEBUGINFOD] = { "debuginfod", "URLS", VALUE_WORDS, FIELD(watch.read.debuginfod),
                            .help = "ask these debuginfod servers for missing debug files" },
    [OPTION_DONE_IF] = { "done-if", "COMMAND", VALUE_COMMAND, FIELD(watch.act.done_if),
                         .help = "after ending a job that hung in its exit, exit 0 if COMMAND "
                                 "succeeds" },
    [OPTION_DRY_RUN] = { "dry-run", NULL, VALUE_FLAG, FIELD(watch.policy.dry_run),
                         .help = "only say which policy each job has, and what would be done" },
    [OPTION_EXCLUDE_NAME] = { "exclude-name", "LIST", VALUE_LIST,
                              FIELD(sweep.selection.excluded_names),
                              .help = "skip jobs with a process of such a name" },
    [OPTION_EXCLUDE_USER] = { "exclude-user", "LIST", VALUE_LIST,
                              FIELD(sweep.selection.excluded_users),
                              .help = "skip these users' jobs" },
    [OPTION_DURATION] = { "duration", "D", VALUE_PERIOD, FIELD(length),
                          .help = "sample for this long" },
    [OPTION_EACH] = { "each", NULL, VALUE_FLAG, FIELD(each),
                      .help = "print the reports one by one, instead of merging them" },
    [OPTION_EXPLAIN] = { "explain", NULL, VALUE_FLAG, FIELD(explain),
                         .help = "also say how the verdict was reached" },
    [OPTION_FINISH] = { "finish", NULL, VALUE_FLAG, FIELD(watch.policy.finish),
                        .help = "with --kill: make a process that is stuck in its own exit leave "
                                "with its own status, and let the job go on" },
    [OPTION_FOLLOW] = { "follow", NULL, VALUE_FLAG, FIELD(follow),
                        .help = "go on until the processes hang or end" },
    [OPTION_FORMAT] = { "format", "F", VALUE_FORMAT, FIELD(format), .help = "print" },
    [OPTION_HANG_STATUS] = { "hang-status", "N", VALUE_STATUS, FIELD(watch.act.hang_status),
                             .help = "exit with N after ending a hung job" },
    [OPTION_HORIZON] = { "horizon", "D", VALUE_PERIOD, FIELD(watch.policy.horizon),
                         .help = "how long a library's ticks or a time limit keep a finding "
                                 "possible (default ten patiences)" },
    [OPTION_INTERVAL] = { "interval", "D", VALUE_PERIOD, FIELD(watch.interval),
                          .help = "time between looks" },
    [OPTION_JOB] = { "job", "ID", VALUE_LIST, FIELD(filter.jobs),
                     .help = "look at this running Slurm or Grid Engine job, on all its nodes, "
                             "instead of at processes" },
    [OPTION_KEEP] = { "keep", "N", VALUE_COUNT, FIELD(sweep.keep),
                      .help = "keep the N newest reports" },
    [OPTION_KILL] = { "kill", "LEVEL", VALUE_CONFIDENCE, FIELD(watch.policy.kill), .bare = "likely",
                      .help = "end the job on a finding that is at least certain, likely (bare "
                              "--kill) or possible" },
    [OPTION_KILL_AFTER] = { "kill-after", "D", VALUE_DURATION, FIELD(watch.policy.kill_after),
                            .letter = 'k', .help = "time between that signal and SIGKILL" },
    [OPTION_NAME] = { "name", "LIST", VALUE_LIST, FIELD(sweep.selection.names),
                      .help = "look at programs of these names, in a job or not" },
    [OPTION_LOCALS] = { "locals", NULL, VALUE_FLAG, FIELD(watch.read.locals),
                        .help = "also show the variables of your own Python, bash and Java code" },
    [OPTION_MAX_RERUNS] = { "max-reruns", "N", VALUE_COUNT, FIELD(max_reruns),
                            .help = "exit with 124, not with --hang-status 99, once the job has "
                                    "been rerun N times" },
    [OPTION_NO_LINES] = { "no-lines", NULL, VALUE_FLAG, FIELD(no_lines),
                          .help = "skip source lines, which is faster" },
    [OPTION_NO_OPT_OUT] = { "no-opt-out", NULL, VALUE_FLAG, FIELD(no_opt_out),
                            .help = "ignore jobs' HANGDOG_PATIENCE and HANGDOG_KILL" },
    [OPTION_OF_JOB] = { "job", "LIST", VALUE_LIST, FIELD(filter.jobs),
                        .help = "only these jobs, such as 42 or 42.7" },
    [OPTION_OF_KIND] = { "kind", "LIST", VALUE_LIST, FIELD(filter.kinds),
                         .help = "only findings of these kinds" },
    [OPTION_OF_USER] = { "user", "LIST", VALUE_LIST, FIELD(filter.users),
                         .help = "only the jobs of these users" },
    [OPTION_ON_HANG] = { "on-hang", "COMMAND", VALUE_COMMAND, FIELD(watch.act.on_hang),
                         .help = "run COMMAND with sh once per finding, before any kill" },
    [OPTION_OWN] = { "own", NULL, VALUE_FLAG, FIELD(own),
                     .help = "show only the frames of your own code" },
    [OPTION_PATIENCE] = { "patience", "D", VALUE_PERIOD, FIELD(watch.policy.patience),
                          .help = "quiet time before a likely or possible finding" },
    [OPTION_PROGRESS] = { "progress", "PATH", VALUE_PATHS, FIELD(watch.progress),
                          .help = "the job makes progress only while this file, or anything "
                                  "below this directory, changes; may be repeated" },
    [OPTION_RECORD] = { "record", "FILE", VALUE_PATH, FIELD(watch.act.record),
                        .help = "append every look to FILE, with all stacks" },
    [OPTION_REDACT] = { "redact", NULL, VALUE_FLAG, FIELD(redact),
                        .help = "drop arguments, users, hosts and paths" },
    [OPTION_REPORT] = { "report", "PATH", VALUE_PATH, FIELD(watch.act.report),
                        .help = "write the JSON report to this file or directory" },
    [OPTION_REPORT_ON] = { "report-on", "SIG", VALUE_SIGNAL, FIELD(report_signal),
                           .help = "on this signal write a report, and do not pass it on" },
    [OPTION_RETRY] = { "retry", "N", VALUE_COUNT, FIELD(retries),
                       .help = "after ending a hung command, start it again, at most N times" },
    [OPTION_RULES] = { "rules", "PATH", VALUE_PATHS, FIELD(rule_paths),
                       .help = "also follow the rules of this file, or of this folder's *.rules; "
                               "may be repeated" },
    [OPTION_SIGNAL] = { "signal", "SIG", VALUE_SIGNAL, FIELD(watch.policy.signal), .letter = 's',
                        .help = "the signal that ends the job" },
    [OPTION_SNAPSHOTS] = { "snapshots", "FILE", VALUE_PATH, FIELD(watch.act.snapshots),
                           .help = "append what the judge read at every look to FILE" },
    [OPTION_STATE_DIR] = { "state-dir", "DIR", VALUE_PATH, FIELD(sweep.state_dir),
                           .help = "where to remember; /run/hangdog for root" },
    [OPTION_SINCE] = { "since", "TIME", VALUE_START, FIELD(filter.since),
                       .help = "only reports from this date, or from this long ago" },
    [OPTION_STOP] = { "stop", "WHEN", VALUE_POLICY, FIELD(watch.read.stop),
                      .help = "when a thread may be stopped to read its registers: never, safe or "
                              "always" },
    [OPTION_SYMBOLIZE] = { "symbolize", NULL, VALUE_FLAG, FIELD(symbolize),
                           .help = "add names and lines from this machine's debug files, found by "
                                   "build id" },
    [OPTION_TERMINATE] = { "terminate", "PID", VALUE_PID, FIELD(terminate),
                           .help =
                               "instead, save the stacks of the job that PID leads, then kill it" },
    [OPTION_TIMEOUT] = { "timeout", "D", VALUE_PERIOD, FIELD(timeout),
                         .help = "also end the job after this much running time" },
    [OPTION_TREE] = { "tree", NULL, VALUE_FLAG, FIELD(tree), .help = "add all descendants" },
    [OPTION_USER] = { "user", "LIST", VALUE_LIST, FIELD(sweep.selection.users),
                      .help = "look at these users' processes, in a job or not" },
    [OPTION_UNTIL] = { "until", "TIME", VALUE_FINISH, FIELD(filter.until),
                       .help = "only reports up to this date, or up to this long ago" },
    [OPTION_UP_TO] = { "until", "TIME", VALUE_LIMIT, FIELD(filter.until),
                       .help = "count only up to this date, or up to this long ago" },
    [OPTION_VERBOSE] = { "verbose", NULL, VALUE_FLAG, FIELD(watch.act.is_verbose),
                         .help = "print all the evidence and stacks of a finding" },
};

#define USE_EACH(use, command)                                                                     \
    for (const struct option_use *use = (command)->options; (use) && (use)->id; (use)++)

static char *read_value(const struct row *row, const char *text, const struct command *command,
                        struct options *options)
{
    return value_read(row->type, text, command->formats, (char *)options + row->field);
}

#define HELP_INDENT 26
#define HELP_WIDTH 79

/* Prints the rest of a line of --help, of which `column` characters are written. */
static void print_wrapped(int column, const char *words)
{
    while (*words) {
        int length = (int)strcspn(words, " ");

        if (column + 1 + length > HELP_WIDTH)
            column = printf("\n") - 1;
        column +=
            printf("%*s%.*s", column < HELP_INDENT ? HELP_INDENT - column : 1, "", length, words);
        words += length + (words[length] == ' ');
    }
    putchar('\n');
}

static void print_option(const struct command *command, const struct option_use *use)
{
    const struct row *row = &rows[use->id];
    int column = row->letter ? printf("  -%c, --%s", row->letter, row->name)
                             : printf("      --%s", row->name);
    if (row->value)
        column += row->bare ? printf("[=%s]", row->value) : printf(" %s", row->value);

    struct text text;
    FILE *out = text_begin(&text);
    fputs(use->help ? use->help : row->help, out);
    if (row->type == VALUE_FORMAT) {
        AUTO_FREE char *formats = value_list_names(&format_names, command->formats);
        fprintf(out, " %s", formats);
    }
    if (use->preset)
        fprintf(out, " [%s]", use->preset);

    AUTO_FREE char *words = text_end(&text);
    print_wrapped(column, words);
}

static void print_help(const struct command *command)
{
    bool has_durations = false;

    printf("Usage: hangdog %s [OPTION]... %s\n%s.\n\n", command->name,
           command->operands ? command->operands : "", command->purpose);
    USE_EACH (use, command) {
        print_option(command, use);
        has_durations |= rows[use->id].value && strcmp(rows[use->id].value, "D") == 0;
    }
    print_wrapped(printf("  -h, --help"), "print this help");
    if (has_durations)
        puts("\nA duration D is a number with ms, s, m, h or d (seconds if bare), or H:M:S.");
    printf("\n%s\nThe manual is hangdog-%s(1).\n", command->details, command->name);
}

/* What getopt_long() returns for an option. */
static int code_of(enum option_id id)
{
    return rows[id].letter ? rows[id].letter : UCHAR_MAX + (int)id;
}

static enum option_id find_code(const struct command *command, int code)
{
    USE_EACH (use, command) {
        if (code_of(use->id) == code)
            return use->id;
    }
    return OPTION_NONE;
}

struct grammar {
    char letters[2 * OPTION_END + sizeof "+:h"];
    struct option words[OPTION_END + 1];
};

static void make_grammar(const struct command *command, struct grammar *grammar)
{
    char *letter = stpcpy(grammar->letters, command->takes_command ? "+:h" : ":h");
    struct option *word = grammar->words;

    *word++ = (struct option){ "help", no_argument, NULL, 'h' };
    USE_EACH (use, command) {
        const struct row *row = &rows[use->id];
        int argument = !row->value ? no_argument
                       : row->bare ? optional_argument
                                   : required_argument;

        *word++ = (struct option){ row->name, argument, NULL, code_of(use->id) };
        if (row->letter)
            letter += sprintf(letter, "%c%s", row->letter, row->value ? ":" : "");
    }
}

/* getopt's own messages would put the user's bytes on the terminal as they are. */
static void explain_refusal(const struct command *command, const char *word)
{
    enum option_id id = find_code(command, optopt);
    const char *name = command->name;

    if (id && rows[id].value)
        diag_say("--%s needs a value: --%s %s", rows[id].name, rows[id].name, rows[id].value);
    else if (id || optopt == 'h')
        diag_say("--%s takes no value", id ? rows[id].name : "help");
    else if (optopt)
        diag_say("%s has no option -%c; see 'hangdog %s --help'", name, optopt, name);
    else
        diag_say("%s has no option %.*s; see 'hangdog %s --help'", name, (int)strcspn(word, "="),
                 word, name);
}

static bool take_option(const struct command *command, enum option_id id, struct options *options)
{
    const struct row *row = &rows[id];
    const char *text = optarg ? optarg : row->bare;
    AUTO_FREE char *fault = read_value(row, text, command, options);

    if (fault)
        diag_say("--%s '%s': %s", row->name, text, fault);
    options->given[id] = true;
    return !fault;
}

enum options_result options_read(const struct command *command, int argc, char **argv,
                                 struct options *options)
{
    struct grammar grammar = { 0 };

    *options = (struct options){ 0 };
    USE_EACH (use, command) {
        if (use->preset)
            free(read_value(&rows[use->id], use->preset, command, options));
    }

    make_grammar(command, &grammar);
    for (int code; (code = getopt_long(argc, argv, grammar.letters, grammar.words, NULL)) != -1;) {
        if (code == 'h') {
            print_help(command);
            return OPTIONS_HELPED;
        }
        enum option_id id = find_code(command, code);
        if (!id)
            explain_refusal(command, argv[optind - 1]);
        if (!id || !take_option(command, id, options))
            return OPTIONS_REFUSED;
    }

    options->watch.read.lines = !options->no_lines;
    options->watch.read.only_own_lines = options->own && !options->watch.act.report;
    options->operands = argv + optind;
    if (*options->operands
            ? !command->operands
            : command->operands && !command->needs_no_operand && !options->given[OPTION_JOB]) {
        diag_say("usage: hangdog %s [OPTION]... %s", command->name,
                 command->operands ? command->operands : "");
        return OPTIONS_REFUSED;
    }
    return OPTIONS_READ;
}
