#include "epilog/epilog.h"

#include <unistd.h>

#include "act/report_file.h"
#include "base/alloc.h"
#include "os/private_dir.h"
#include "os/users.h"

#define REPORTS_KEPT 1000 /* in root's directory */

/* What is left behind is no kind of hang, so sections for those are passed over. */
static struct policy find_policy(const struct watched *watched)
{
    AUTO_VEC policy_vec policies =
        site_policies_for(watched->settings.site, &watched->report.snapshot.job, NULL);

    return policies.items[policies.count - 1];
}

/* The job is over, so nobody is warned, and its scheduler has nothing left to end. */
static void resolve_policy(struct watched *watched, duration patience)
{
    struct policy *policy = &watched->settings.policy;
    struct job_identity *job = &watched->report.snapshot.job;
    AUTO(control_clear) struct control control = { 0 };

    if (!job->user)
        job->user = users_name(NULL, watched->responder.owner);
    *policy = find_policy(watched);
    if (policy->is_undecided && !job->name) {
        free(watched_ask_scheduler(watched, &control));
        *policy = find_policy(watched);
    }
    policy->patience = patience;
    policy->warn = CONFIDENCE_NONE;
    policy->ending = ENDING_SIGNAL;
    policy->ledger = NULL;
}

struct watched *epilog_watch(const struct epilog *epilog, const struct node_job *entry,
                             struct job job, duration patience)
{
    struct watched *watched = watched_new(job, &epilog->watch, epilog->supervisor);

    watched->settings.interval = EPILOG_INTERVAL;
    watched->responder.audience = AUDIENCE_SCHEDULER;
    watched_set_entry(watched, entry);
    resolve_policy(watched, patience);
    if (!epilog->may_kill)
        policy_restrain(&watched->settings.policy);
    return watched;
}

void epilog_respond(struct watched *watched, struct event event)
{
    struct act_settings *settings = &watched->responder.settings;

    watched_judge_event(watched, event);
    if (watched->report.judgement.findings.count == 0)
        return;
    settings->is_private = geteuid() == 0;

    AUTO_FREE char *directory = settings->is_private
                                    ? private_dir_prepare(settings->report ?: EPILOG_ROOT_DIRECTORY)
                                    : alloc_string(settings->report ?: "./");
    settings->report = directory;
    watched_respond(watched);
    if (settings->is_private && directory)
        private_dir_prune(directory, REPORT_FILE_PATTERN, REPORTS_KEPT);
}
