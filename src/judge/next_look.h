/* When the judge needs to see more of a job, and when more would tell it nothing. */
#pragma once

#include "model/report.h"

/* After a look at the counters. If it is false, the earlier judgement still stands. */
bool next_look_needs_waits(const struct examined *examined, const struct report *report,
                           duration patience);

/* Whether a thread that uses the CPU may be waiting all the same, as only its stack can tell. */
bool next_look_needs_spins(const struct snapshot *snapshot);

/* Only frames tell the user's work from what ticks beside it. They were last read at `framed_at`.
 */
bool next_look_needs_frames(const struct snapshot *snapshot, duration framed_at, duration patience);

/* Whether the job has only ticked since its first look, give or take `slack`, but not yet for the
 * patience. */
bool next_look_may_find_stall(const struct snapshot *snapshot, duration patience, duration slack);

struct follow_plan {
    bool is_stuck;        /* the job looks so. If not, what earlier turns did is to be forgotten. */
    bool has_only_clocks; /* nothing else holds its finding back, at this look */
    pid_vec threads; /* whose turns are to be followed until the next look; the caller frees it */
};

struct follow_plan next_look_follows(const struct snapshot *snapshot, duration patience);

/* Whether a job with a GPU looks stuck, and its devices have not been read lately. */
bool next_look_needs_devices(const struct snapshot *snapshot, duration patience);

duration next_look_survey_period(const struct snapshot *snapshot, duration patience);
