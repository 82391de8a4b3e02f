/* Whether a job's counters call for reading its waits and stacks, which takes a worker. */
#pragma once

#include "format/state.h"

/* After a look at the counters. If it is false, the earlier judgement still stands. */
bool due_for_examination(const struct sweep_state *state, const struct report *report,
                         duration patience);

/* Whether a thread that uses the CPU may be waiting all the same, as only its stack can tell. */
bool due_to_spinning(const struct snapshot *snapshot);
