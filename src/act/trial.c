#include "act/trial.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "os/private_dir.h"
#include "os/proc.h"
#include "render/line.h"
#include "render/status.h"

#define PATH_FORMAT "%s/listed-policy"
#define DIGEST_FORMAT "%016" PRIx64

struct trial trial_begin(const struct site_policy *site, const char *state_dir, FILE *out)
{
    AUTO_FREE char *listed = proc_slurp(AT_FDCWD, NULL, PATH_FORMAT, state_dir);
    AUTO_FREE char *digest = alloc_format(DIGEST_FORMAT, site->digest);
    bool is_new = strcmp(listed ?: "", digest) != 0;
    bool lists = site->listing == LISTING_ALWAYS || (site->listing == LISTING_ONCE && is_new);

    return (struct trial){ site, state_dir, lists ? out : NULL };
}

void trial_list(const struct trial *trial, const struct report *report, const policy_vec *policies)
{
    if (!trial->out || !policies->items->section || policies->items->is_undecided)
        return;

    AUTO_FREE char *name = status_name_job(report);
    if (!report->snapshot.job.id)
        alloc_replace(&name, alloc_format("%s (process %d)", name, report->snapshot.scope.root));
    VEC_EACH (policy, policies) {
        AUTO_FREE char *words = policy_describe(policy);

        line_print(trial->out, "%s: [%s] applies: %s", name, policy->section, words);
    }
    fflush(trial->out);

    AUTO_FREE char *path = alloc_format(PATH_FORMAT, trial->state_dir);
    AUTO_FREE char *digest = alloc_format(DIGEST_FORMAT, trial->site->digest);
    if (trial->site->listing == LISTING_ONCE)
        private_dir_write(path, digest);
}
