/* Sampling all the threads of one process, on several processors if there are many. */
#pragma once

#include "sample/thread.h"

/* Calls thread_sample() for each thread, and sets `found` to the results, in the same order. */
void parallel_sample(int tasks, struct process *process, enum thoroughness thoroughness,
                     bool *found);
