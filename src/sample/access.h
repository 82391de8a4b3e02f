/* Why the kernel refuses to show a process. The caller owns each result. */
#pragma once

#include <sys/types.h>

/* The cause and the remedy, in words that follow "cannot read process N: ". */
char *access_explain_refusal(pid_t pid);

/* The same, if /proc hides other users' processes from this one; or else NULL. */
char *access_explain_hiding(void);

/* The same, for a system call that failed with `error`. */
char *access_explain_call(const char *call, int error);

/* The same, for a process that cannot become another user. */
char *access_explain_user_change(void);
