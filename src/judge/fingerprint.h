/* A number that is the same for the same bug in the same build of a job, on any input or node. */
#pragma once

#include "judge/cause.h"

uint64_t fingerprint_cause(const struct wait_graph *graph, const struct cause *cause);

/* Of a finding that cuts a job short, or of what it left behind: by the first place that it blames.
 */
uint64_t fingerprint_event(const struct finding *finding, const struct snapshot *snapshot);

uint64_t fingerprint_crash(struct party culprit, int signal);
