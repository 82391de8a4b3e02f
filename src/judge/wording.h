/* A finding's summary, evidence and advice. */
#pragma once

#include "judge/cause.h"

/* Fills in the words of a finding whose kind and confidence are set. */
void wording_fill(struct finding *finding, const struct wait_graph *graph,
                  const struct cause *cause);
