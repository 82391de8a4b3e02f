/* The worker's side of a sampler: when rounds are taken, and which threads each must read. */
#pragma once

#include "worker/link.h"

/* Samples until the order's limits, or until the watcher says that it is over. */
_Noreturn void rounds_serve(struct wire *in, struct wire *out);
