/*
 * hangdog top. The process that the user started only draws, from memory that it shares with the
 * others, and so never waits for a job:
 *
 *     screen -> scout -> a watcher for each job -> workers
 */
#pragma once

#include "top/watcher.h"

/*
 * Shows the given jobs, or with none the user's. With `count`, or with no terminal, it prints that
 * many lists as plain text, or one. False, with a message, on failure.
 */
bool top_run(struct roll *given, const struct watch_settings *watch, int count);
