/* For how long a job, and each of its threads, has made no progress. */
#pragma once

#include "model/snapshot.h"

struct progress {
    duration patience;
    duration horizon; /* how long a mere clock keeps a way out open */
    duration now;     /* on the watch's clock */
    bool active;      /* the job has made progress at this look */

    duration quiet_for;     /* since the last progress of any kind */
    duration stalled_for;   /* since some work began to wait in vain, while the rest only ticked */
    duration unchanged_for; /* since the files of --progress changed; 0 if there are none */
};

struct progress progress_measure(const struct snapshot *snapshot, duration patience);

/* Whether some work has waited for `least`, while the job has done no more than tick or sleep. */
bool progress_has_stalled(const struct progress *progress, duration least);

/* A sleeper awaits nothing, and one that awaits the end of another fares as that one does. */
bool wait_can_be_stuck(const struct wait *wait);

/* For how long the thread has awaited one thing in vain, however often it woke meanwhile. */
duration progress_waited_for(const struct progress *progress, const struct thread *thread);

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
