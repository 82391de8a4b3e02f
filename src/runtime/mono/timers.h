/* System.Threading.Timer, on which Task.Delay and the timeouts of tasks are built. */
#pragma once

#include "runtime/mono/vm.h"

/* Of the thread that sleeps until the next is due. */
#define MONO_SCHEDULER_NAME "Timer-Scheduler"

/* Appends those of the application that are pending. False if any could not be read. */
bool mono_read_timers(const struct mono_vm *vm, timer_vec *timers);
