/* The worker's side of an examination: the waits, stacks and runtimes of its targets. */
#pragma once

#include "worker/link.h"

/* What a worker keeps from one order for the next. It lasts as long as the process. */
struct examiner;
struct examiner *examine_begin(struct catalog *catalog);

/*
 * Sends results as it gets them, so that the watcher keeps them if this process crashes or blocks.
 * It closes the descriptors, of which each target has three.
 */
void examine_serve(struct examiner *examiner, struct wire *in, struct wire *out,
                   const struct link_fds *fds);
