/* Waits for the global interpreter lock. */
#pragma once

#include "runtime/runtime.h"

/* Makes the wait of each thread that wants it one for its holder. */
void gil_classify(const struct inspection *inspection);

/* Makes a wait for the lock one for a mutex, whoever holds it by now. */
void gil_name_wait(const struct inspection *inspection, struct thread *thread);
