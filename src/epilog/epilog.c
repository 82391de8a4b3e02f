#include "epilog/epilog.h"

#include <unistd.h>

#include "act/report_file.h"
#include "base/alloc.h"
#include "os/private_dir.h"

#define REPORTS_KEPT 1000 /* in root's directory */

struct watched *epilog_watch(const struct epilog *epilog, const struct node_job *entry,
                             struct job job, duration patience)
{
    struct watch_settings settings = epilog->watch;

    settings.interval = EPILOG_INTERVAL;
    settings.policy.patience = patience;

    struct watched *watched = watched_new(job, &settings, epilog->supervisor);
    watched->responder.audience = AUDIENCE_SCHEDULER;
    watched_set_entry(watched, entry);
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
