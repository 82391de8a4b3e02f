/*
 * A process that removes the perf maps of the caller's descendants. Many live too
 * briefly for any look to see them, so it records each map's owner when the file appears.
 */
#pragma once

#include <sys/types.h>

/* Returns its pid, or -1 with a message. All signals must be blocked. */
pid_t perfmap_cleanup_start(void);

/* Has it remove the maps, and waits briefly for that. It does the same if the caller is killed. */
void perfmap_cleanup_finish(pid_t cleaner);
