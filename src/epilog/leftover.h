/* The look at what a job has left behind. */
#pragma once

#include "epilog/epilog.h"

/* In a watcher: reports the processes that have outlived the job, and ends them if it may. */
void leftover_examine(struct epilog *epilog);
