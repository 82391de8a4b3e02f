/* Adding each look to what is remembered of a job. It makes no system call. */
#pragma once

#include "model/snapshot.h"

/*
 * Takes in what the snapshot says of the time since the previous look, and then sets the threads'
 * states. The caller has set the history's `now` and `suspended`.
 */
void history_add(struct snapshot *snapshot, duration patience);

/* A thread's state follows from its history and the patience, so no snapshot file has it. */
void history_set_states(struct snapshot *snapshot, duration patience);

/* Whether the thread spins in a call that may be returning, and being made again, unseen. */
bool history_may_hide_progress(const struct thread *thread, duration patience);

/* Puts one node's times on the clock of `whole`, as if both looks were at once, and adds them in.
 */
void history_join(struct job_history *whole, struct snapshot *part);
