/* Starting threads in a process whose size counts against the job's limit on address space. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* The thread has a small stack, and no malloc arena of its own. False if none could be made. */
bool threads_start(pthread_t *thread, void *(*function)(void *), void *argument);

/* For one that must act when its timer says, and not when the job next leaves it a CPU. */
void threads_ask_for_punctuality(void);
