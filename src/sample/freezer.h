/* The cgroup freezer, with which Slurm suspends a job. A frozen thread looks like a blocked one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool freezer_holds(pid_t pid);
