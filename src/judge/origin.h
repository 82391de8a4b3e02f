/* What led to a hang, where a look has found more than the wait itself. */
#pragma once

#include <stdio.h>

#include "judge/cause.h"

/* Writes it as the start of a summary. False, with nothing written, if nothing more is known. */
bool origin_summarise(FILE *out, const struct wait_graph *graph, const struct cause *cause);

/* Advice that fits better than that of the finding's kind, or NULL. */
const char *origin_advice(const struct wait_graph *graph, const struct cause *cause);
