/*
 * What counts as work, by each counter. Call each once for a look, since they keep their own part
 * of the history. The files of --progress are the user's own definition: see no_progress.h.
 */
#pragma once

#include "model/snapshot.h"

/* Whether it has used the CPU in earnest. If it would have, but was not let, it `is_starved`. */
bool work_by_cpu(struct thread *thread, duration now);

/*
 * Whether it has moved data, reaped a process, gone on to another wait or returned from a call in
 * which it spun; or the queue that it waits to see drained has changed.
 */
bool work_by_steps(const struct process *process, struct thread *thread);

/* A heartbeat makes progress too. These say whether there was more than one could explain. */
bool work_is_over_a_line(const struct thread *thread, duration elapsed);
bool work_is_over_ticks(struct process *process, duration elapsed);

/* What it has done since the previous look, and whether its followed turns add up to real work. */
duration work_cost_of_turns(const struct process *process, const struct thread *thread);
bool work_is_over_a_clock(const struct thread *thread);
