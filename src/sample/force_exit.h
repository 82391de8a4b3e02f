/* Making a process exit, as if it had called _exit() itself. Nothing is flushed. */
#pragma once

#include "model/snapshot.h"

struct tracer;

/*
 * `tracer` is the one that follows the job, or NULL. The process must be the one that the latest
 * look saw. Returns NULL once it is on its way out, and otherwise why not, within a deadline. It is
 * then as it was.
 */
const char *force_exit(struct tracer *tracer, const struct process *process, int status);
