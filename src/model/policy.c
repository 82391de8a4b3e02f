#include "model/policy.h"

const struct names stop_policy_names =
    NAMES([STOP_NEVER] = "never", [STOP_SAFE] = "safe", [STOP_ALWAYS] = "always");
