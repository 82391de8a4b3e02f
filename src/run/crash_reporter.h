/*
 * --catch-crashes in the watcher: a thread that has each crashed process read, and reports it. It
 * shares nothing with the looks for a hang, so neither a slow look nor a hook keeps a crash
 * waiting.
 */
#pragma once

#include "watch/loop.h"

struct coroner;

/* Call it before the job runs, and before any other thread. NULL, with a message, on failure. */
struct coroner *coroner_start(const struct loop_plan *plan, const struct guard *guard,
                              const struct job *job, char **command);

struct tracer *coroner_tracer(const struct coroner *coroner);

/* Waits until the crashes so far have been reported. The watcher must then exit. */
void coroner_finish(struct coroner *coroner);
