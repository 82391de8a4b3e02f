/* Following the turns of a job's loops from look to look, and putting what they did in its facts.
 */
#pragma once

#include "follow/follower.h"
#include "job/job.h"

/* All zeroes, but for `follower`, is one that has followed nothing yet. */
struct following {
    struct follower *follower; /* NULL: nothing is followed */
    contact_vec inside;        /* found to be the job's own */
    duration read_at;          /* when the previous look began */
    duration recorded_at;
};

/* Once a look has read the threads: sets `was_followed`, `stops` and `errand`. */
void following_record(struct following *following, struct snapshot *snapshot,
                      const struct job *job);

/* At the end of a look: follows these until the next, where that is safe, and no others. */
void following_plan(struct following *following, struct snapshot *snapshot, const pid_vec *tids);

/* Forgets what earlier turns did. */
void following_forget(struct following *following, struct snapshot *snapshot);

/* On return none of its threads is traced. The watcher's exit would be less gentle. */
void following_clear(struct following *following);
