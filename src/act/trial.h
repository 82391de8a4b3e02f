/* The list that --dry-run gives of each job's section. Cron would mail it, so it is not repeated.
 */
#pragma once

#include <stdio.h>

#include "model/report.h"
#include "model/site_policy.h"

struct trial {
    const struct site_policy *site;
    const char *state_dir;
    FILE *out; /* NULL: this run lists nothing */
};

/* Lists to `out` at a terminal, and elsewhere if this policy has not been listed yet. */
struct trial trial_begin(const struct site_policy *site, const char *state_dir, FILE *out);

/* Says which section applies to the job, and what it says. */
void trial_list(const struct trial *trial, const struct report *report, const policy_vec *policies);
