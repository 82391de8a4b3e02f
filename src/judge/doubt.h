/* Why a finding is only `possible`, in words. */
#pragma once

#include <stdio.h>

#include "judge/cause.h"
#include "judge/way_out.h"

/* Says which way out is open. The caller owns the result. */
char *doubt_describe(const struct wait_graph *graph, const struct cause *cause);

/* Each of these writes a sentence, or returns false if there is nothing to say. */

/* For a way that is open for the thread or, with WAY_CLOSED, for a holder outside the job. */
bool doubt_tell_way(FILE *out, const struct wait_graph *graph, struct party party,
                    enum way_out way);

/* The party off the chain from which the job's hope comes. */
bool doubt_tell_off_chain(FILE *out, const struct wait_graph *graph);
