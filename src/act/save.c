#include "act/save.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "act/report_file.h"
#include "base/alloc.h"
#include "base/text.h"
#include "format/encode.h"
#include "format/snapshot.h"
#include "os/descriptors.h"
#include "os/private_dir.h"
#include "os/stderr.h"
#include "os/subprocess.h"
#include "os/write.h"

#define SAVE_LIMIT (20 * SECOND)
#define MOST_EARLIER_PATHS 16
#define ACL_NAME "system.posix_acl_access"

enum writing {
    APPEND_REPORT,
    APPEND_SNAPSHOT,
    WRITE_REPORT,
    REWRITE_REPORT, /* unless it went to a stream */
    NOTE_RECOVERY,
};

struct saving {
    const struct report *report;
    const char *path;
    enum writing writing;
    struct recovery recovery;
    bool is_private;
    pid_t watcher;

    int error;
    char written[PATH_MAX];
};

/* The file is replaced, and a job's owner who could read it must still be able to. */
static int note_recovery(const struct saving *saving)
{
    char acl[256];
    ssize_t size = saving->is_private ? getxattr(saving->path, ACL_NAME, acl, sizeof acl) : 0;

    if (!report_file_note_recovery(saving->path, &saving->report->snapshot, saving->recovery))
        return errno;
    return size <= 0 || setxattr(saving->path, ACL_NAME, acl, (size_t)size, 0) == 0 ? 0 : errno;
}

static void write_file(void *task)
{
    struct saving *saving = task;

    /* A child that may be left behind holds no stream, unless that is where it is to write. */
    if (getpid() != saving->watcher && !text_starts_with(saving->path, "/dev/std")) {
        descriptors_silence(STDOUT_FILENO);
        descriptors_silence(STDERR_FILENO);
    }
    if (saving->writing == REWRITE_REPORT && write_is_stream(saving->path))
        return;
    if (saving->writing == NOTE_RECOVERY) {
        saving->error = note_recovery(saving);
    } else if (saving->writing >= WRITE_REPORT) {
        AUTO_FREE char *written = report_file_write(saving->report, saving->path);

        saving->error = written ? 0 : errno;
        snprintf(saving->written, sizeof saving->written, "%s", written ?: "");
    } else {
        struct report added = *saving->report;
        added.snapshot.is_for_others = report_file_is_for_others(saving->path);

        AUTO_FREE char *json = saving->writing == APPEND_REPORT ? encode_report(&added)
                                                                : snapshot_encode(&added.snapshot);
        saving->error = report_file_append(json, saving->path) ? 0 : errno;
    }
}

/* Returns 0, or an errno. */
static int save(const struct responder *responder, struct saving *saving)
{
    responder_allow(responder, SAVE_LIMIT);
    saving->watcher = getpid();
    saving->is_private = responder->settings.is_private;
    if (responder->settings.is_with_state) {
        write_file(saving);
        return saving->error;
    }
    return subprocess_call(write_file, saving, sizeof *saving, SAVE_LIMIT) ? saving->error : errno;
}

static void append(struct responder *responder, const struct report *report, const char *path,
                   enum writing writing)
{
    int *earlier = &responder->append_errors[writing];

    /* Each try at a dead file server would leave one more process stuck. */
    if (!path || *earlier == ETIMEDOUT)
        return;

    int error = save(responder, &(struct saving){ report, path, .writing = writing });
    if (error && error != *earlier)
        stderr_say("cannot record to %s: %s; the job is still watched", path, strerror(error));
    *earlier = error;
}

void save_snapshot(struct responder *responder, const struct report *report)
{
    append(responder, report, responder->settings.snapshots, APPEND_SNAPSHOT);
}

void save_look(struct responder *responder, const struct report *report)
{
    responder->saved = false;
    append(responder, report, responder->settings.record, APPEND_REPORT);
    save_snapshot(responder, report);
}

static void share(const struct responder *responder, const struct report *report, const char *path)
{
    if (responder->settings.is_private && save_may_share(responder, report) &&
        !private_dir_share(path, responder->owner))
        stderr_say("cannot let the job's owner read %s: %s; use a file system that has ACLs", path,
                   strerror(errno));
}

static void remember_path(struct actions *done, const char *written)
{
    bool is_kept = done->report_path && !done->has_recovered &&
                   strcmp(done->report_path, written ?: "") != 0 &&
                   done->earlier_paths.count < MOST_EARLIER_PATHS;

    if (is_kept)
        VEC_PUSH(&done->earlier_paths, TAKE(done->report_path));
    alloc_replace(&done->report_path, alloc_string_or_null(written));
}

void save_report(struct responder *responder, const struct report *report)
{
    const struct act_settings *settings = &responder->settings;
    if (responder->saved || !settings->report)
        return;
    responder->saved = true;

    /* A user gets one file for each bug. A private directory keeps what was seen each time. */
    const struct judgement *judgement = &report->judgement;
    struct finding_actions *done = judgement->findings.count && !settings->is_private
                                       ? actions_for(&responder->done, judgement->findings.items)
                                       : NULL;
    const char *path = done && done->path ? done->path : settings->report;
    struct saving saving = { report, path, .writing = WRITE_REPORT };
    int error = save(responder, &saving);
    const char *written = error ? NULL : saving.written;
    bool was_put_off = responder->lacked_process;

    responder->lacked_process = error && !saving.error && error != ETIMEDOUT;
    if (responder->lacked_process) {
        if (!was_put_off)
            stderr_say("cannot write the report to %s yet: no process can be started: %s", path,
                       strerror(error));
        return;
    }
    if (error)
        stderr_say("cannot write the report to %s: %s", path, strerror(error));
    else if (responder->audience <= AUDIENCE_CALLER && (done || strcmp(written, path) != 0))
        stderr_say("the report is in %s", written);
    else
        share(responder, report, written);
    if (done)
        alloc_replace(&done->path, alloc_string_or_null(written));
    remember_path(&responder->done, written);
    responder->done.has_recovered &= judgement->findings.count == 0;
}

void save_if_put_off(struct responder *responder, const struct report *report)
{
    if (!responder->lacked_process)
        return;
    responder->saved = false;
    save_report(responder, report);
}

void save_again(const struct responder *responder, const struct report *report)
{
    struct saving saving = { report, responder->done.report_path, .writing = REWRITE_REPORT };
    int error = saving.path ? save(responder, &saving) : 0;

    if (error)
        stderr_say("cannot write the report to %s: %s", saving.path, strerror(error));
    else if (*saving.written)
        share(responder, report, saving.written);
}

void save_recovery(struct responder *responder, const struct report *report,
                   struct recovery recovery)
{
    string_vec *paths = &responder->done.earlier_paths;

    if (responder->done.report_path)
        VEC_PUSH(paths, alloc_string(responder->done.report_path));
    VEC_EACH (path, paths) {
        int error =
            save(responder, &(struct saving){ report, *path, NOTE_RECOVERY, .recovery = recovery });

        if (error)
            stderr_say("cannot add to %s that the job has recovered: %s", *path, strerror(error));
        if (error == ETIMEDOUT)
            break;
    }
    string_vec_clear(paths);
}

/* It may have been pruned, or written elsewhere by a sweep with other options. */
bool save_is_current(const struct responder *responder)
{
    const char *path = responder->done.report_path;

    return responder->settings.is_private && path &&
           text_starts_with(path, responder->settings.report) && access(path, F_OK) == 0;
}

bool save_may_share(const struct responder *responder, const struct report *report)
{
    VEC_EACH (process, &report->snapshot.processes) {
        if (!process_is_readable_by(process, responder->owner))
            return false;
    }
    return true;
}
