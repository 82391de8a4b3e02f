#include "model/policy.h"

const struct names stop_policy_names =
    NAMES([STOP_NEVER] = "never", [STOP_SAFE] = "safe", [STOP_ALWAYS] = "always");

const char *job_overrides_exemption(const struct job_overrides *overrides)
{
    if (!overrides->spare)
        return NULL;
    return *overrides->fault ? "it may have opted out" : "it has opted out with HANGDOG_KILL";
}
