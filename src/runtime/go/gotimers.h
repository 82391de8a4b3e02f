/* The timers that could wake the application. */
#pragma once

#include "model/task.h"
#include "runtime/go/goroutines.h"

/* Appends them. False if any could not be read. */
bool gotimers_read(timer_vec *timers, const struct golayout *layout, const struct goroutines *all,
                   duration now);
