/* hangdog's commands. Each is one file, and one row of the table in main.c. */
#pragma once

#include "cli/options.h"
#include "os/privilege.h"

struct command {
    const char *name;
    const char *operands; /* "PID...", for the usage line */
    const char *purpose;  /* one line, for hangdog --help */
    const char *details;  /* whole lines that end its own --help: the exit status, at least */
    int failure_status;   /* for bad usage, and when hangdog itself fails */

    const struct option_use *options; /* in the order of --help, up to a row of zeroes */
    unsigned formats;                 /* the FORMAT_BIT of each value that --format takes */
    bool checks_config;               /* it reads the file of --config itself */
    bool needs_no_operand;            /* though it takes some */
    bool takes_command;               /* its options end at the first operand */

    /*
     * Its enum privilege_need bits, to which the options that kill or write add theirs. A command
     * that states none keeps all that any command can use.
     */
    unsigned needs;

    /* Returns the exit status. main() then checks that standard output was written. */
    int (*run)(const struct options *options);
};

extern const struct command check_command, doctor_command, epilog_command, judge_command,
    probe_command, run_command, show_command, stacks_command, sweep_command, top_command,
    waste_command;
