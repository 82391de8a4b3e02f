/* Why a finding is only `possible`, in words. */
#pragma once

#include "judge/cause.h"

/* Says which way out is open. The caller owns the result. */
char *doubt_describe(const struct wait_graph *graph, const struct cause *cause);
