#include "act/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "act/message.h"
#include "act/notify.h"
#include "act/owner_files.h"
#include "act/save.h"
#include "act/warning_mark.h"
#include "base/alloc.h"
#include "base/text.h"
#include "os/stderr.h"

#define TELL_LIMIT (6 * PROGRAM_LIMIT)

/* For a job whose scheduler has no record in which to say so. The caller owns the result. */
static char *name_keep_file(const struct responder *responder)
{
    return responder->done.owner_path ? alloc_format("%s.keep", responder->done.owner_path) : NULL;
}

/* An owner may have tried in vain to keep the job at any time between two answers. */
void owner_measure_outage(struct responder *responder)
{
    struct actions *done = &responder->done;
    bool is_unanswered = responder->record.state == RECORD_UNANSWERED;
    duration now = duration_now();

    if (done->warned_at && (is_unanswered || done->was_unanswered))
        done->outage += MAX(now - MAX(done->consulted_at, done->warned_at), 0);
    done->consulted_at = now;
    done->was_unanswered = is_unanswered;
}

void owner_consult(struct responder *responder, const struct report *report, duration age)
{
    struct job_record *record = &responder->record;

    if (!responder->control || (record->asked_at && duration_now() - record->asked_at < age))
        return;
    responder_allow(responder, TELL_LIMIT);

    AUTO_FREE char *failure = control_find(responder->control, &report->snapshot.job, record);
    owner_measure_outage(responder);
    if (record->state == RECORD_RUNNING && record->owner != responder->owner)
        record->state = RECORD_ABSENT;

    AUTO_FREE char *path = name_keep_file(responder);
    bool has_file = path && owner_files_exist(responder, path);
    int error = path && !has_file ? errno : ENOENT;

    responder->keep_is_unread = error == ETIMEDOUT && record->state != RECORD_RUNNING;
    responder->done.is_kept = has_file || (record->is_kept && record->owner == responder->owner) ||
                              (responder->done.is_kept && (failure || error != ENOENT));
}

/* Where the root process has this open, or NULL. The caller owns the result. */
static char *follow_link(const struct responder *responder, const char *name)
{
    char *path =
        responder->job ? proc_link(AT_FDCWD, "/proc/%d/%s", responder->job->root, name) : NULL;

    if (path && *path != '/')
        alloc_replace(&path, NULL);
    return path;
}

/* Where no scheduler names the file, standard output may be data, so standard error is used. */
static bool write_output(const struct responder *responder, const struct report *report,
                         const char *text)
{
    const struct job_identity *job = &report->snapshot.job;
    AUTO_FREE char *path = alloc_string_or_null(job->output) ?: follow_link(responder, "fd/2");
    AUTO_FREE char *name = alloc_format("%s.o%s%s%s", job->name ?: "", job->id ?: "",
                                        job->task ? "." : "", job->task ?: "");

    return !path || owner_files_append(responder, path, name, text);
}

static void tell_in_output(const struct responder *responder, const struct report *report,
                           const char *text)
{
    const struct job_record *record = &responder->record;
    AUTO_FREE char *failure = NULL;

    if (responder->audience == AUDIENCE_USER) {
        stderr_write(text, strlen(text));
        return;
    }
    if (record->state == RECORD_RUNNING && record->scheduler->commands->notify) {
        AUTO_FREE char *unended = alloc_format("%.*s", (int)strlen(text) - 1, text);

        failure = record->scheduler->commands->notify(responder->control, record, unended);
        if (!failure)
            return;
    }
    if (!failure || responder->job)
        alloc_replace(&failure,
                      write_output(responder, report, text) ? NULL : alloc_string(strerror(errno)));
    if (failure)
        notify_say(responder, report, "cannot write to its output: %s", failure);
}

static void tell_in_record(const struct responder *responder, const struct report *report,
                           const char *line)
{
    const struct job_record *record = &responder->record;
    AUTO_FREE char *failure =
        record->state == RECORD_RUNNING
            ? record->scheduler->commands->annotate(responder->control, record, line)
            : NULL;

    if (failure)
        notify_say(responder, report, "cannot write to the scheduler's record: %s", failure);
}

/* To a mail program, some names are options, files, commands or lists. */
static bool is_plain_address(const char *user)
{
    return text_matches(user, "[[:alnum:]_]*") && !text_matches(user, "*[![:alnum:]_.@+-]*");
}

static void tell_by_mail(const struct responder *responder, const struct report *report,
                         const struct message *message)
{
    const struct job_record *record = &responder->record;
    const char *user =
        record->state == RECORD_RUNNING ? record->facts.user : report->snapshot.job.user;

    if (!is_plain_address(user)) {
        notify_say(responder, report, "cannot mail its owner: '%s' is no address", user ?: "");
        return;
    }

    AUTO_FREE char *mail = alloc_format("To: %s\nSubject: %s\nAuto-Submitted: auto-generated\n"
                                        "MIME-Version: 1.0\n"
                                        "Content-Type: text/plain; charset=UTF-8\n"
                                        "Content-Transfer-Encoding: 8bit\n\n%s",
                                        user, message->subject, message->text);
    struct program sendmail = CONTROL_ARGV("sendmail", "-oi", "--", user);
    sendmail.input = mail;

    AUTO_FREE char *failure = control_run(responder->control, NULL, sendmail, NULL);
    if (failure)
        notify_say(responder, report, "cannot mail its owner: %s", failure);
}

static void give_report(struct responder *responder, const struct report *report)
{
    struct actions *done = &responder->done;

    /* Outside a cluster, the caller's own report is within reach already. */
    if (!report->snapshot.job.scheduler && responder->owner == geteuid() && done->report_path) {
        done->owner_path = done->owner_path ?: alloc_string(done->report_path);
        return;
    }

    AUTO_FREE char *directory =
        alloc_string_or_null(responder->record.directory) ?: follow_link(responder, "cwd");
    char *path = owner_files_write_report(responder, report, done->owner_path, directory);

    if (path)
        alloc_replace(&done->owner_path, path);
    else
        notify_say(responder, report, "cannot give its owner the report: %s", strerror(errno));
}

static char *explain_keeping(const struct responder *responder)
{
    const struct job_record *record = &responder->record;
    AUTO_FREE char *path = name_keep_file(responder);

    if (record->state == RECORD_RUNNING)
        return record->scheduler->commands->how_to_ask(record, CONTROL_KEEP);

    AUTO_FREE char *quoted = path ? text_quote(path) : NULL;
    return quoted ? alloc_format("touch %s", quoted) : NULL;
}

void owner_tell(struct responder *responder, const struct report *report, struct owner_news news)
{
    if (!responder->control)
        return;
    responder_allow(responder, TELL_LIMIT);

    bool is_secret = !save_may_share(responder, report);
    struct report given = *report;
    given.action = news.action;
    if (news.finding && !is_secret)
        give_report(responder, &given);

    const char *path = news.finding && !is_secret ? responder->done.owner_path : NULL;
    AUTO_FREE char *quoted = path ? text_quote(path) : NULL;
    AUTO_FREE char *keep =
        news.ending && responder->policy->heeds_overrides ? explain_keeping(responder) : NULL;
    AUTO(message_clear)
    struct message message = message_compose(
        &(struct message_facts){ report, news.finding, news.action, responder->policy, news.ending,
                                 is_secret, keep, quoted, news.aftermath.line });

    AUTO_FREE char *mark = news.action == ACTION_WARNED ? warning_mark_compose(news.ending) : NULL;
    alloc_replace(&message.line, alloc_format("%s%s", message.line, mark ?: ""));
    tell_in_output(responder, report, message.text);
    if (news.aftermath.copy &&
        !owner_files_append(responder, news.aftermath.copy, "", message.text))
        notify_say(responder, report, "cannot write to %s: %s", news.aftermath.copy,
                   strerror(errno));
    tell_in_record(responder, report, message.line);
    if (responder->policy->mail)
        tell_by_mail(responder, report, &message);
}

void owner_tell_terminated(const struct responder *responder, const struct report *report)
{
    if (!report->snapshot.job.output || !save_may_share(responder, report))
        return;

    AUTO_FREE char *line = message_of_termination(report, responder->done.report_path);
    tell_in_output(responder, report, line);
}
