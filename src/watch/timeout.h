/* --timeout: a limit on the time for which a job runs, as opposed to being suspended. */
#pragma once

#include "base/duration.h"
#include "job/job.h"

struct timeout {
    duration limit; /* 0 for none */
    duration used;
    duration counted_at;
};

/* How long the watcher may sleep before the next timeout_count(). */
duration timeout_slice(const struct timeout *timeout);

/* Counts the time since the last call, in which the watcher meant to spend at most `planned`. */
void timeout_count(struct timeout *timeout, const struct job *job, duration planned);

bool timeout_is_up(const struct timeout *timeout);
