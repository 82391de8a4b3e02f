/* A number that is the same for the same bug in the same build of a job, on any run or node. */
#pragma once

#include "judge/cause.h"

uint64_t fingerprint_cause(const struct wait_graph *graph, const struct cause *cause);
uint64_t fingerprint_crash(struct party culprit, int signal);
