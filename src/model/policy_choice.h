/*
 * Which of a job's policies applies, where a site has sections for kinds of findings. The kind is
 * known only once the job has been judged, and that takes a policy's patience, so each has its try.
 */
#pragma once

#include "model/policy.h"

/* Replaces the judgement with the one by that policy's patience and horizon, and returns it. */
typedef const struct judgement *policy_judge(const struct policy *policy, void *context);

/*
 * Of at least one: the one that does most about a finding of its own kinds or, with no such
 * finding, the least patient one that sees none. The job is left as judged by that one.
 */
struct policy policy_choose(const policy_vec *policies, policy_judge *judge_by, void *context);

/* Of at least one. A job is looked at with its patience until there is a finding. */
const struct policy *policy_least_patient(const policy_vec *policies);

/* Whether the policy is the one for that finding. */
bool policy_governs(const struct policy *policy, const struct finding *finding);
