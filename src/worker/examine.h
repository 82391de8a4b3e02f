/* The worker's side of an examination: the waits, stacks and runtimes of its targets. */
#pragma once

#include "worker/wire.h"

/* Sends results as it gets them, so that the watcher keeps them if this process crashes or blocks.
 */
_Noreturn void examine_serve(struct wire *in, struct wire *out);
