/* The process that watches one job for `top`: it looks, samples, and posts the job's card. */
#pragma once

#include <signal.h>

#include "top/board.h"
#include "top/roll.h"
#include "watch/watched.h"

/* Tells a watcher of a new wish. Any other process ignores it. */
#define WATCHER_SIGNAL SIGURG

struct top_settings {
    struct watch_settings watch;
    bool is_for_others; /* who may read the output, so it quotes no private line */
};

/* Exits with 0 when the job has ended. */
_Noreturn void top_watcher_run(struct board *board, struct slot *slot,
                               const struct roll_entry *entry, const struct top_settings *settings);
