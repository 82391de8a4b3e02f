/* The timers that could wake the application. */
#pragma once

#include "model/task.h"
#include "runtime/go/goroutines.h"

/* Appends them. False if any could not be read. */
bool gotimers_read(timer_vec *timers, const struct golayout *layout, const struct goroutines *all);

/* Whether a goroutine in time.Sleep has asked for so long that it means never to wake. */
bool gotimers_sleep_is_endless(const struct golayout *layout, const struct goroutine *goroutine);
