/* hangdog's commands. Each is one file, and one row of the table in main.c. */
#pragma once

struct command {
    const char *name;
    const char *purpose; /* one line, for hangdog --help */
    int failure_status;  /* for bad usage, and when hangdog itself fails */

    /* argv[0] is the command's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
};
