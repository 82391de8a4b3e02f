/* One report for a job on several nodes. */
#pragma once

#include "model/policy.h"
#include "model/report.h"

/* Has the parts judged together. The result has no processes, and the caller clears it. */
struct report nodes_report(const struct report *parts, size_t count, const struct policy *policy);
