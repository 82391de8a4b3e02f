/* The ranks of a stalled MPI job, grouped by where they are. The caller owns each text. */
#pragma once

#include "judge/cause.h"
#include "judge/naming.h"

/* The odd rank out, and where the others are. */
void ranks_summarise(FILE *out, const struct wait_graph *graph, const struct cause *cause);

/* Adds a line for each of the first groups. Plain lines leave out those that the summary has. */
void ranks_tell(const struct wait_graph *graph, const struct cause *cause, enum naming naming,
                string_vec *lines);

/* When the first of the culprits would give up, or NULL if that is not known. */
char *ranks_tell_timeout(const struct wait_graph *graph, const struct cause *cause);

/* The rank that the first culprit waits for, if that has exited; or NO_RANK. */
int ranks_find_lost(const struct wait_graph *graph, const struct cause *cause);
