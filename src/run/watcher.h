/* The watcher of `hangdog run`. */
#pragma once

#include "run/launch.h"
#include "watch/watched.h"

/* Starts the reaper, to which it gives `reaper_link`, and watches the job to its end. */
_Noreturn void watcher_run(struct launch *launch, struct watch_settings settings,
                           const struct supervisor *supervisor, int reaper_link);
