/* A site's policy file, once read: which jobs get which policy. */
#pragma once

#include "base/labels.h"
#include "model/policy.h"
#include "model/snapshot.h"

enum job_label {
    LABEL_USER,
    LABEL_QUEUE,
    LABEL_ACCOUNT,
    LABEL_NAME,
    LABEL_INTERACTIVE, /* "yes" or "no" */
    LABEL_COUNT,
};

struct site_section {
    string_vec patterns[LABEL_COUNT]; /* a job must match one of each list that is not empty */
    struct policy policy;             /* with [default] under it, and the options over it */
};

/* How often --dry-run says which section each job has. */
enum listing {
    LISTING_NEVER,
    LISTING_ONCE,
    LISTING_ALWAYS,
};

struct site_policy {
    VEC(struct site_section) sections; /* without [default] */
    struct policy otherwise;
    string_vec strings; /* what the policies point to */
    bool is_faulty;     /* so no policy warns or ends */
    enum listing listing;
    uint64_t digest; /* changes with the file, or with an option that wins over it */
};

/*
 * The policies of the sections that match, up to the first that is for all kinds. If that hangs on
 * something of the job that could not be read, there is one, which warns and ends nothing and has
 * `is_undecided`. Outside a scheduler, `program` stands for the job's name; it may be NULL.
 */
policy_vec site_policies_for(const struct site_policy *site, const struct job_identity *job,
                             const char *program);

/* Whether the policy of some job would warn or end it. */
bool site_policy_acts(const struct site_policy *site);

/* The paths of all its sections' ledgers. The caller clears the result. */
struct labels site_policy_list_ledgers(const struct site_policy *site);

void site_policy_disarm(struct site_policy *site);
void site_policy_clear(struct site_policy *site);
