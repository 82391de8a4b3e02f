/* What to change, by the shape of the hang and the calls that wait. */
#pragma once

#include "judge/subject.h"

const char *advice_for(const struct wait_graph *graph, const struct cause *cause,
                       const struct subject *subject);

/* For when no more than the kind is known. */
const char *advice_for_kind(enum finding_kind kind);
