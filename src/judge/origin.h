/* What led to a hang, where a look has found more than the wait itself. */
#pragma once

#include <stdio.h>

#include "judge/subject.h"

/* Writes a summary, and returns the advice that fits. NULL, with nothing written: none is known. */
const char *origin_tell(FILE *out, const struct wait_graph *graph, const struct subject *subject);
