/* The lines under a finding's summary: all the evidence, and the little that fits a screen. */
#pragma once

#include "judge/cause.h"

/* `told` has the threads whose waits the summary tells of. */
void evidence_fill(struct finding *finding, const struct wait_graph *graph,
                   const struct cause *cause, const vertex_vec *told);
