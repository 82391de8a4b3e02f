/*
 * Work that may never return, done in a child that can be abandoned: a write to a dead file
 * server, a user's hook. Time for which the caller is suspended does not count against a limit.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/duration.h"
#include "base/vec.h"

#define SUBPROCESS_NO_SUCH_COMMAND 127 /* the shell's exit status */

/*
 * Calls work(task) in a child, and copies back its changes to the `size` bytes of `task`. False,
 * with ETIMEDOUT, if it crashed or ran out of time. With any other errno no child could be made,
 * and the work has not begun.
 */
bool subprocess_call(void (*work)(void *task), void *task, size_t size, duration limit);

/*
 * Runs `command` with sh, with no input, its output on standard error, and the NAME=VALUE
 * `variables` added to its environment. At the limit its whole process group is killed.
 * Returns NULL if it succeeded, and else how it failed, which the caller owns.
 */
char *subprocess_shell(const char *command, const string_vec *variables, duration limit);

/* waitpid() with a limit. False if the child is still there. */
bool subprocess_reap(pid_t child, int *status, duration limit);

/* Kills a child, and reaps it unless it is stuck in the kernel. */
void subprocess_abandon(pid_t child);

/* In a child that has left its process group: undoes what hangdog ignores and blocks. */
void subprocess_reset_signals(void);

/* Like fork(), but the child is killed when the calling thread ends. */
pid_t subprocess_fork(void);

/* "exited with status 1", "was killed by signal 9 (Killed)". The caller owns the result. */
char *subprocess_describe(int status);
