/* How far the messages of a rank's MPI call can be seen. */
#pragma once

#include "runtime/runtime.h"

enum transport transport_find(const struct inspection *inspection, const char *call);
