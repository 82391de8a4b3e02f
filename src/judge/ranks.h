/* The ranks of a stalled MPI job, grouped by where they are. */
#pragma once

#include "judge/cause.h"

/* The odd rank out, and where the others are. The caller owns it. */
char *ranks_summarise(const struct wait_graph *graph, const struct cause *cause);

/* A line for each group, up to `limit` of them. */
void ranks_tell(const struct wait_graph *graph, const struct cause *cause, size_t limit,
                string_vec *evidence);

/* Adds a line that says when the first of the culprits would give up, if that is known. */
void ranks_tell_timeout(const struct wait_graph *graph, const struct cause *cause,
                        string_vec *evidence);
