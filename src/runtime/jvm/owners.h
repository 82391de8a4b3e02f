/* Whom a blocked Java thread waits for. */
#pragma once

#include "runtime/jvm/threads.h"

/* Corrects the wait of a thread that sleeps on a futex: its kind, its owner and its deadline. */
void owners_find(const struct inspection *inspection, struct vm *vm, const java_thread_vec *threads,
                 const struct java_thread *waiter);

/* Lets any thread of the process end the wait too, as by Thread.interrupt() or System.exit(). */
void owners_allow_anyone(const struct process *process, struct wait *wait);

/* Opens joins to a thread that may be waiting to interrupt them. All else must be classified. */
void owners_allow_watchdogs(const struct process *process, const java_thread_vec *threads);

/* Makes it the wait for a monitor, whose owner need not be known. */
void owners_mark_monitor_entry(struct wait *wait);
