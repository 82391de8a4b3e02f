#include "model/policy.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

const struct names stop_policy_names =
    NAMES([STOP_NEVER] = "never", [STOP_SAFE] = "safe", [STOP_ALWAYS] = "always");

const struct names ending_names =
    NAMES([ENDING_SIGNAL] = "signal", [ENDING_CANCEL] = "cancel", [ENDING_REQUEUE] = "requeue");

const struct names wish_names = NAMES([WISH_YES] = "yes", [WISH_NO] = "no");

void policy_restrain(struct policy *policy)
{
    policy->warn = policy->kill = CONFIDENCE_NONE;
    policy->only_looks = true;
}

void policy_heed_patience(struct policy *policy, duration asked)
{
    if (policy->heeds_overrides)
        policy->patience = MAX(policy->patience, asked);
}

char *policy_describe(const struct policy *policy)
{
    struct text text;
    FILE *out = text_begin(&text);

    /* Only the policy for all remaining kinds has the events. */
    for (enum finding_kind kind = 0;
         policy->other_kinds & KIND_BIT(FINDING_CRASH) && kind < FINDING_CRASH; kind++) {
        if (!(policy->other_kinds & KIND_BIT(kind)))
            fprintf(out, "kind %s, ", finding_kind_names.items[kind]);
    }
    fprintf(out, "patience %s, warn %s, end %s", duration_format(policy->patience).text,
            policy->warn ? confidence_names.items[policy->warn] : "never",
            policy->kill ? confidence_names.items[policy->kill] : "never");
    if (policy->horizon)
        fprintf(out, ", horizon %s", duration_format(policy->horizon).text);
    if (policy->kill)
        fprintf(out, ", grace %s, action %s", duration_format(policy->grace).text,
                ending_names.items[policy->ending]);
    if (policy->finish)
        fputs(", finish yes", out);
    return text_end(&text);
}

bool job_overrides_spare(const char *value)
{
    return strcasecmp(value, "yes") != 0 && strcmp(value, "1") != 0;
}

enum wish job_overrides_wish(const char *value)
{
    return job_overrides_spare(value) ? WISH_NO : WISH_YES;
}

const char *job_overrides_exemption(const struct job_overrides *overrides)
{
    if (!overrides->spare)
        return NULL;
    return *overrides->fault ? "it may have opted out" : "it has opted out with HANGDOG_KILL";
}

void policy_disarm(struct policy *policy)
{
    policy->warn = policy->kill = CONFIDENCE_NONE;
    policy->spares = policy->is_disarmed = true;
}
