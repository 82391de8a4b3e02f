/* The timers of setTimeout() and setInterval(), which all share one handle of the loop. */
#pragma once

#include "runtime/node/frames.h"

/* Adds those that are referenced to `keepers`. False if that handle has none to be found. */
bool node_timers_list(struct v8_frames *reader, const struct inspection *inspection,
                      uint64_t handle, keeper_vec *keepers);
