/* What keeps a script that has run to its end from exiting. */
#pragma once

#include "runtime/node/frames.h"
#include "runtime/node/loop.h"

/* Sets the process's `keepers` from the loop in which its main thread waits. */
void node_keepers_read(struct v8_frames *reader, const struct inspection *inspection,
                       const struct uv_loop *loop);
