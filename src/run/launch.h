/* Starting the command just as it would have started without hangdog. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "model/report.h"

/* The exit statuses of timeout(1) and the shell. */
#define EXEC_FAILED 125
#define EXEC_CANNOT_RUN 126
#define EXEC_NOT_FOUND 127

struct launch {
    char **argv;
    const char *argv0; /* the name that the command is told, or NULL for its own */
    int report_signal; /* asks hangdog for a report, and is not the job's; or 0 */
    const char *hint;  /* said if there is no such command; may be NULL */
    const int
        *start_pipe; /* a pipe, or NULL: the command starts when all its writers have closed it */
    bool jit_symbols;
    string_vec variables; /* NAME=VALUE, for the command alone */
    string_vec words;     /* owns `argv`, if that has been added to */

    /* What launch_hold_signals() found. */
    sigset_t mask;
    bool ignores_children;
};

/* Blocks every signal and lets children be waited for. Nothing else may change before the exec. */
void launch_hold_signals(struct launch *launch);

/* Undoes that, and becomes the command. */
_Noreturn void launch_exec(const struct launch *launch);
