/* When a thread may be stopped to read its registers. */
#pragma once

#include "base/names.h"

enum stop_policy {
    STOP_NEVER,
    STOP_SAFE,
    STOP_ALWAYS,
};
extern const struct names stop_policy_names;

struct tracer; /* see tracer.h: while there is one, all stops go through it */
