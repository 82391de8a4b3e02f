/* The watcher of `hangdog run`. */
#pragma once

#include "run/parent.h"
#include "watch/watched.h"

/* It watches the job to its end. Its context is a struct watch_settings. */
watcher_main watcher_run;
