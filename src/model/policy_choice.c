#include "model/policy_choice.h"

#include <sys/param.h>

enum claim {
    CLAIM_NONE, /* all that it sees is for other policies, which may be more patient */
    CLAIM_WATCHES,
    CLAIM_REPORTS,
    CLAIM_WARNS,
    CLAIM_ENDS,
};

bool policy_governs(const struct policy *policy, const struct finding *finding)
{
    return !(policy->other_kinds & KIND_BIT(finding->kind));
}

const struct policy *policy_least_patient(const policy_vec *policies)
{
    const struct policy *least = policies->items;

    VEC_EACH (policy, policies)
        least = policy->patience < least->patience ? policy : least;
    return least;
}

static enum claim claim_finding(const struct policy *policy, const struct finding *finding)
{
    if (!policy_governs(policy, finding))
        return CLAIM_NONE;
    if (!finding->spared_for && ((policy->kill && finding->confidence >= policy->kill) ||
                                 (policy->finish && finding->kind == FINDING_SHUTDOWN_HANG)))
        return CLAIM_ENDS;
    return policy->warn && finding->confidence >= policy->warn ? CLAIM_WARNS : CLAIM_REPORTS;
}

static enum claim find_claim(const struct policy *policy, const struct judgement *judgement)
{
    enum claim claim = judgement->findings.count ? CLAIM_NONE : CLAIM_WATCHES;

    VEC_EACH (finding, &judgement->findings)
        claim = MAX(claim, claim_finding(policy, finding));
    return claim;
}

struct policy policy_choose(const policy_vec *policies, policy_judge *judge_by, void *context)
{
    const struct policy *last = policies->items + policies->count - 1, *best = last;
    enum claim best_claim = CLAIM_NONE;

    VEC_EACH (policy, policies) {
        enum claim claim = find_claim(policy, judge_by(policy, context));

        if (claim > best_claim ||
            (claim == CLAIM_WATCHES && best_claim == claim && policy->patience < best->patience)) {
            best = policy;
            best_claim = claim;
        }
    }
    if (best != last)
        judge_by(best, context);
    return *best;
}
