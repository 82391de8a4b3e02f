/* Why the kernel refuses to show a process. */
#pragma once

#include <sys/types.h>

/* The cause and the remedy, in words that follow "cannot read process N: ". The caller owns it. */
char *access_explain_refusal(pid_t pid);
