/*
 * The options of all commands. An option means the same wherever it applies, so it has one value
 * here and one row in options.c, and each command lists those that it takes.
 */
#pragma once

#include "cli/rulebook.h"
#include "render/filter.h"
#include "render/render.h"
#include "render/waste.h"
#include "sweep/sweep.h"
#include "watch/watched.h"

enum option_id {
    OPTION_NONE,
    OPTION_ALL,
    OPTION_ALL_STACKS,
    OPTION_ALLOW_OPT_OUT,
    OPTION_ARGV0,
    OPTION_BY,
    OPTION_CATCH_CRASHES,
    OPTION_CONFIG,
    OPTION_COUNT,
    OPTION_DEBUG_DIR,
    OPTION_DEBUGINFOD,
    OPTION_DONE_IF,
    OPTION_DRY_RUN,
    OPTION_DURATION,
    OPTION_EXCLUDE_NAME,
    OPTION_EXCLUDE_USER,
    OPTION_EACH,
    OPTION_EXPLAIN,
    OPTION_FINISH,
    OPTION_FOLLOW,
    OPTION_FORMAT,
    OPTION_HANG_STATUS,
    OPTION_HORIZON,
    OPTION_INTERVAL,
    OPTION_JOB,
    OPTION_KEEP,
    OPTION_KILL,
    OPTION_KILL_AFTER,
    OPTION_LOCALS,
    OPTION_NAME,
    OPTION_MAX_RERUNS,
    OPTION_NO_LINES,
    OPTION_NO_OPT_OUT,
    OPTION_OF_JOB,
    OPTION_OF_KIND,
    OPTION_OF_USER,
    OPTION_ON_HANG,
    OPTION_OWN,
    OPTION_PATIENCE,
    OPTION_PROGRESS,
    OPTION_RECORD,
    OPTION_REDACT,
    OPTION_REPORT,
    OPTION_REPORT_ON,
    OPTION_RETRY,
    OPTION_RULES,
    OPTION_SIGNAL,
    OPTION_SNAPSHOTS,
    OPTION_STATE_DIR,
    OPTION_SINCE,
    OPTION_STOP,
    OPTION_SYMBOLIZE,
    OPTION_TERMINATE,
    OPTION_TIMEOUT,
    OPTION_TREE,
    OPTION_USER,
    OPTION_UNTIL,
    OPTION_UP_TO,
    OPTION_VERBOSE,
    OPTION_END,
};

/* An option as one command offers it. */
struct option_use {
    enum option_id id;
    const char *preset; /* its default, as a user would type it; NULL leaves the value zero */
    const char *help;   /* NULL for the usual words */
};

#define FORMAT_BIT(format) (1U << (format))
#define FORMATS_OF_STATUS                                                                          \
    (FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_BRIEF) |                \
     FORMAT_BIT(FORMAT_NAGIOS) | FORMAT_BIT(FORMAT_PROMETHEUS))

/* Strings point into argv. */
struct options {
    struct watch_settings watch;
    struct sweep_settings sweep;
    const char *config;
    struct site_policy site; /* what `config` says, under the other options */
    string_vec rule_paths;
    struct rulebook rulebook;
    enum format format;
    duration timeout, length;
    const char *argv0;
    int max_reruns, retries, report_signal;
    pid_t terminate;
    int count;
    const char *debug_dir;
    bool allow_opt_out, no_opt_out;
    bool catch_crashes;
    struct filter filter;
    enum waste_key by;
    bool explain, symbolize, each, redact;
    bool all_stacks, follow, tree, own, no_lines;

    bool given[OPTION_END];
    char **operands; /* at least one if the command needs any, and then NULL */
};

enum options_result {
    OPTIONS_READ,
    OPTIONS_HELPED,  /* --help has been answered */
    OPTIONS_REFUSED, /* with a message */
};

struct command;

/* argv[0] is the command's name. */
enum options_result options_read(const struct command *command, int argc, char **argv,
                                 struct options *options);
