/*
 * --catch-crashes in the watcher: a thread that has each crashed process read, and reports it. It
 * shares nothing with the looks for a hang, so neither a slow look nor a hook delays it.
 */
#pragma once

#include "watch/watched.h"

struct crash_reporter;

/*
 * Call it before the job runs, and before any other thread. It takes over `watched`, whose root is
 * the job's. NULL, with a message, on failure.
 */
struct crash_reporter *crash_reporter_start(struct watched *watched,
                                            const struct supervisor *supervisor);

struct tracer *crash_reporter_tracer(const struct crash_reporter *reporter);

/* Waits until the crashes so far have been reported. The watcher must then exit. */
void crash_reporter_finish(struct crash_reporter *reporter);
