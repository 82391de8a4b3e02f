/* Threads and processes as their notes have them. Whatever judges or shows a job asks these. */
#pragma once

#include "model/snapshot.h"

const struct wait *thread_wait(const struct thread *thread);

enum thread_role thread_role(const struct thread *thread);

bool thread_disregards(const struct thread *thread, unsigned disregards);

/* Whether it waits however much CPU it uses, so that only its mark shows progress. */
bool thread_spins(const struct thread *thread);

/* Whether it is a library's own. It is never to blame. */
bool thread_is_helper(const struct thread *thread);

/* Whether it works only if its whole process does more than tick. */
bool thread_does_chores(const struct thread *thread);

/* Whether one of its threads does. It may be NULL. */
bool process_does_chores(const struct process *process);

/* The same, and it has not been seen to run the user's code, which might start threads too. */
bool process_is_frameworks(const struct process *process);

/* Whether it does, and none of its tasks is the user's, so that they and their timers end no wait.
 */
bool process_tasks_are_chores(const struct process *process);

/* Whether it is a helper that stands for a process which only waits for its children. */
bool thread_is_launcher(const struct thread *thread);

/* Whether it is the user's, and awaits what a pool works on. */
bool thread_awaits_result(const struct thread *thread);

/* The signals whose handlers could run now, and of those the ones that are the application's. */
uint64_t process_caught_signals(const struct process *process);
uint64_t process_own_signals(const struct process *process);

bool process_disregards(const struct process *process, unsigned disregards);

/* Whether, like sleep(1), it will kill nothing unless by its limit. */
bool process_only_waits(const struct process *process);

/* When its own limit is due, or that of one of its threads; 0 if there is none. */
duration process_limit_due_at(const struct process *process);
