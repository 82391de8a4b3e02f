/*
 * Which threads and timers are mere clocks: a library's, and looking at nothing outside the job.
 * One can act only on the passing of time, and so keeps a way out open only until the horizon.
 */
#pragma once

#include "judge/party.h"

/* Tasks come and go, so their authors are remembered by one bit each, which some may share. */
uint64_t task_bit(uint64_t id);
bool task_is_librarys(const struct process *process, uint64_t id);

/* Whether it wakes, or will again, without the job getting anywhere. */
bool clock_stirs(const struct wait_graph *graph, struct party party);

/* Whether it is there to run tasks, and only a library's have timers. */
bool clock_runs_library_timers(struct party party);

/* Whether it is that, or a library's own. */
bool clock_is_librarys(struct party party);

/* Whether it is, for all that its turns have shown so far. They may not have been followed yet. */
bool clock_may_be(const struct progress *progress, struct party party);

/* Whether its present timeout is longer than those that have passed to no effect. */
bool clock_awaits_new_deadline(const struct progress *progress, const struct thread *thread);

/* How much longer its turns must be followed, without a gap. */
duration clock_left_to_follow(const struct progress *progress, const struct thread *thread);
