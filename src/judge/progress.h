/* For how long a job, and each of its threads, has made no progress. */
#pragma once

#include "model/snapshot.h"

struct progress {
    duration patience;
    duration now; /* on the watch's clock */
    bool active;  /* the job has made progress at this look */
    duration quiet_for;
};

struct progress progress_measure(const struct snapshot *snapshot, duration patience);

/* Whether that time is less than the patience ago. */
bool progress_is_recent(const struct progress *progress, duration time);

/* Whether the thread has shown progress of any kind, if only a log line, within the patience. */
bool progress_has_stirred(const struct progress *progress, const struct thread *thread);

/* Whether the thread has used the CPU in earnest within the patience. */
bool progress_has_worked(const struct progress *progress, const struct thread *thread);

/* Whether the thread has been asleep for long enough that its lock's owner is no accident. */
bool progress_has_settled(const struct progress *progress, const struct thread *thread);

/* For how long it has not run or, if its runtime only retries there, has not left its wait. */
duration progress_still_for(const struct progress *progress, const struct thread *thread);
