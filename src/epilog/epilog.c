#include "epilog/epilog.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "act/save.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "os/private_dir.h"
#include "render/line.h"
#include "render/render.h"
#include "render/status.h"

static char *copy(const char *text)
{
    return text ? alloc_string(text) : NULL;
}

struct watch *epilog_watch(const struct node_job *entry, const struct job *view,
                           const struct watch_settings *settings)
{
    struct watch *watch = watch_new(view, settings);
    const struct job_identity *name = &entry->identity;

    watch_report(watch)->snapshot.job = (struct job_identity){ .scheduler = copy(name->scheduler),
                                                               .id = copy(name->id),
                                                               .task = copy(name->task),
                                                               .user = copy(name->user) };
    return watch;
}

static char *save(const struct report *report, const char *path)
{
    char *written = save_report(report, path);

    if (!written)
        diag_say("cannot write the report to %s: %s", path, strerror(errno));
    return written;
}

/* The stacks of a process that is someone else's, or is not known, are not the owner's to read. */
static bool is_owners(const struct node_jobs *node, uid_t owner, const struct report *report)
{
    VEC_EACH (shown, &report->snapshot.processes) {
        const struct node_process *process = node_process(node, shown->pid);

        if (!process || process->uid != owner || process->effective_uid != owner)
            return false;
    }
    return true;
}

static char *save_as_root(const struct report *report, const char *path, uid_t reader)
{
    AUTO_FREE char *directory = private_dir_prepare(path);
    char *written = directory ? save(report, directory) : NULL;

    if (!written)
        return NULL;
    if (!private_dir_share(written, reader))
        diag_say("cannot let the job's owner read %s: %s; use a file system that has ACLs", written,
                 strerror(errno));
    private_dir_prune(directory, "hangdog-*.json", EPILOG_REPORTS_KEPT);
    return written;
}

void epilog_publish(const struct epilog *epilog, const struct node_job *entry,
                    const struct report *report)
{
    const char *path = epilog->act.report;
    bool is_shared = is_owners(&epilog->node, entry->owner, report);
    AUTO_FREE char *name = status_name_job(report);
    AUTO_FREE char *written = geteuid() == 0 ? save_as_root(report, path ?: EPILOG_ROOT_DIRECTORY,
                                                            is_shared ? entry->owner : 0)
                                             : save(report, path ?: "./");

    VEC_EACH (finding, &report->judgement.findings)
        diag_say("%s: %s (%s), report %s: %s", name, finding_kind_name(finding),
                 confidence_names.items[finding->confidence], written ?: "not written",
                 finding->summary);

    /* Standard output is the job's own. */
    if (is_shared)
        render_findings(stdout, report);
    if (is_shared && written)
        line_print(stdout, "hangdog: the report is in %s", written);
    fflush(stdout);
}
