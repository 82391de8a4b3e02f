/* One judgement from those of a job's nodes. */
#pragma once

#include "model/report.h"

struct judgement nodes_combine(const struct report *parts, size_t count);
