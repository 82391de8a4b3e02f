/* The one look at a process that is dying of a fault. */
#pragma once

#include "watch/watched.h"

/* Reads the job, which is that process alone, held in its exit. Returns the event to judge. */
struct event crash_look(struct watched *watched, const struct crashed_process *crashed);
