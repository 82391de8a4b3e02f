#include "model/site_policy.h"

#include <fnmatch.h>
#include <sys/param.h>

enum match {
    MATCH_NO,
    MATCH_UNKNOWN,
    MATCH_YES,
};

static enum match match_label(const string_vec *patterns, const char *label, bool is_unread)
{
    if (patterns->count == 0)
        return MATCH_YES;
    VEC_EACH (pattern, patterns) {
        if (label && fnmatch(*pattern, label, 0) == 0)
            return MATCH_YES;
    }
    return is_unread ? MATCH_UNKNOWN : MATCH_NO;
}

static enum match match_section(const struct site_section *section, const struct job_identity *job,
                                const char *program)
{
    const char *labels[LABEL_COUNT] = {
        [LABEL_USER] = job->user,
        [LABEL_QUEUE] = job->queue,
        [LABEL_ACCOUNT] = job->account,
        [LABEL_NAME] = job->scheduler ? job->name : program,
        [LABEL_INTERACTIVE] = job->scheduler && !job->name ? NULL
                              : job->is_interactive        ? "yes"
                                                           : "no",
    };
    enum match match = MATCH_YES;

    /* Every job of a scheduler has a name, so one without has not been described. */
    for (size_t i = 0; i < LABEL_COUNT; i++)
        match =
            MIN(match, match_label(&section->patterns[i], labels[i],
                                   i == LABEL_USER ? !job_identity_has_user_name(job)
                                                   : job->scheduler && !job->name && !labels[i]));
    return match;
}

policy_vec site_policies_for(const struct site_policy *site, const struct job_identity *job,
                             const char *program)
{
    policy_vec policies = { 0 };
    struct policy last = site->otherwise;
    unsigned taken = 0;

    VEC_EACH (section, &site->sections) {
        enum match match = match_section(section, job, program);

        if (match == MATCH_UNKNOWN) {
            policy_disarm(&last);
            last.is_undecided = true;
            policies.count = taken = 0;
            break;
        }
        if (match == MATCH_NO)
            continue;
        if (!section->policy.other_kinds) {
            last = section->policy;
            break;
        }
        if (~(section->policy.other_kinds | taken))
            VEC_PUSH(&policies, section->policy)->other_kinds |= taken;
        taken |= ~section->policy.other_kinds;
    }
    VEC_PUSH(&policies, last)->other_kinds = taken;
    return policies;
}

bool site_policy_acts(const struct site_policy *site)
{
    VEC_EACH (section, &site->sections) {
        if (section->policy.warn || section->policy.kill)
            return true;
    }
    return site->otherwise.warn || site->otherwise.kill;
}

void site_policy_disarm(struct site_policy *site)
{
    VEC_EACH (section, &site->sections)
        policy_disarm(&section->policy);
    policy_disarm(&site->otherwise);
    site->is_faulty = true;
}

struct labels site_policy_list_ledgers(const struct site_policy *site)
{
    struct labels paths = { 0 };

    if (site->otherwise.ledger)
        labels_add(&paths, site->otherwise.ledger);
    VEC_EACH (section, &site->sections) {
        if (section->policy.ledger)
            labels_add(&paths, section->policy.ledger);
    }
    return paths;
}

void site_policy_clear(struct site_policy *site)
{
    VEC_EACH (section, &site->sections) {
        ARRAY_EACH (patterns, section->patterns)
            string_vec_clear(patterns);
    }
    VEC_FREE(&site->sections);
    string_vec_clear(&site->strings);
    *site = (struct site_policy){ 0 };
}
