/* What keeps a script alive after it has run to its end. */
#pragma once

#include <stdio.h>

#include "judge/cause.h"

/* The process on the chain that is kept alive by something of its own, or NULL. */
const struct process *keepers_find(const struct wait_graph *graph, const struct cause *cause);

/* It has no file unless that is known. */
struct frame keepers_callback(const struct keeper *keeper);

/* Writes a summary, and returns the advice that fits. */
const char *keepers_tell(FILE *out, const struct wait_graph *graph, const struct process *process);
