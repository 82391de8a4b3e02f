/* Whether the ranks of an MPI job, on all its nodes, are stalled together. */
#pragma once

#include "model/report.h"

/* If no one part has all the ranks that they show, sets the quiet time and adds any finding. */
void world_judge(struct judgement *whole, const struct report *parts, size_t count);
