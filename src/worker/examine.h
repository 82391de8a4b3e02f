/* The worker's side of an examination: the waits, stacks and runtimes of its targets. */
#pragma once

#include "stack/source.h"
#include "worker/link.h"

/* What a worker keeps from one examination for the next. */
struct examine_cache {
    struct catalog *catalog;
    struct library library;
    struct source source;
};

/*
 * Sends results as it gets them, so that the watcher keeps them if this process crashes or blocks.
 * It closes the descriptors, of which each target has three.
 */
void examine_serve(struct wire *in, struct wire *out, const struct link_fds *fds,
                   struct examine_cache *cache);
