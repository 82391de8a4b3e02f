/* The last look at a job that its scheduler is about to kill. */
#pragma once

#include "epilog/epilog.h"

/* In a watcher: saves the stacks and a verdict of the job that `pid` leads. It kills nothing. */
void terminate_examine(struct epilog *epilog, pid_t pid);
