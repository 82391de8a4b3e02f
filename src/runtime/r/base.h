/* The functions of R's base package, each of which is loaded only when it is first used. */
#pragma once

#include "runtime/runtime.h"

/* False only if the process is known never to have used the function. */
bool r_base_may_have_used(const struct inspection *inspection, const char *function);
