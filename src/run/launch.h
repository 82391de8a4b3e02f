/* Starting the command just as it would have started without hangdog. */
#pragma once

#include <stdbool.h>

#include "run/mask.h"

/* The exit statuses of timeout(1) and the shell. */
#define EXEC_FAILED 125
#define EXEC_CANNOT_RUN 126
#define EXEC_NOT_FOUND 127

struct launch {
    char **argv;
    const char *argv0;     /* the command's argv[0], or NULL for its own name */
    int report_signal;     /* asks hangdog for a report, and is not the job's; or 0 */
    const char *hint;      /* printed if the exec fails; may be NULL */
    const int *start_pipe; /* unless NULL, the exec waits until its writers have closed it */
    bool catch_crashes;
    int retries; /* how often it may be started again after a hang */
    int earlier_tries;

    /* What launch_hold_signals() found. */
    signal_mask blocked;
    signal_mask reserved; /* those of libc's that had their default action */
    bool ignores_children;
};

/* Blocks every signal and lets children be waited for. Nothing else may change before the exec. */
void launch_hold_signals(struct launch *launch);

/* Undoes that, and execs the command. */
_Noreturn void launch_exec(const struct launch *launch);
