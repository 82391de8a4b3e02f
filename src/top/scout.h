/* The process that finds the jobs of `top`, keeps a watcher on each, and asks about the GPUs. */
#pragma once

#include "top/watcher.h"

/*
 * Starts it, and returns its pid or -1. It dies with the caller. If `given` has entries, they are
 * the only jobs.
 */
pid_t scout_start(struct board *board, struct roll *given, const struct top_settings *settings);
