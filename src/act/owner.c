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

    AUTO_FREE char *path = letter_name_keep_file(responder);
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

    errno = EINVAL;
    return path && owner_files_append(responder, path, name, text);
}

/* The two that tell return NULL, or what went wrong, which the caller owns. */

static char *tell_in_output(const struct responder *responder, const struct report *report,
                            const char *text, bool *has_no_file)
{
    const struct job_record *record = &responder->record;

    if (responder->audience == AUDIENCE_USER) {
        stderr_write(text, strlen(text));
        return NULL;
    }
    if (record->state == RECORD_RUNNING && record->scheduler->commands->notify) {
        AUTO_FREE char *unended = alloc_format("%.*s", (int)strlen(text) - 1, text);
        char *failure = record->scheduler->commands->notify(responder->control, record, unended);

        if (!failure || !responder->job)
            return failure;
        free(failure);
    }
    if (write_output(responder, report, text))
        return NULL;
    *has_no_file = errno == EINVAL;
    return *has_no_file ? NULL : alloc_string(strerror(errno));
}

static char *tell_in_record(const struct letter *letter)
{
    const struct job_record *record = &letter->responder->record;

    if (record->state != RECORD_RUNNING)
        return NULL;

    AUTO_FREE char *line = message_for_record(letter);
    AUTO_FREE char *mark =
        letter->action == ACTION_WARNED ? warning_mark_compose(letter->ending) : NULL;
    AUTO_FREE char *note = alloc_format("%s%s", line, mark ?: "");

    responder_allow(letter->responder, TELL_LIMIT);
    return record->scheduler->commands->annotate(letter->responder->control, record, note);
}

/* A warning is tried again at every sweep, and root hears only of the first failure. */
static void complain(const struct letter *letter, const char *attempt, const char *failure)
{
    if (failure && !letter->is_repeat)
        notify_say(letter->responder, letter->report, "cannot %s: %s", attempt, failure);
}

static bool note_in_record(const struct letter *letter)
{
    AUTO_FREE char *failure = tell_in_record(letter);

    complain(letter, "write to the scheduler's record", failure);
    return !failure && letter->responder->record.state == RECORD_RUNNING;
}

static void settle_warning(const struct letter *letter, bool is_delivered)
{
    struct actions *done = &letter->responder->done;

    done->is_undelivered = !is_delivered && letter->ending;
    if (is_delivered) {
        done->warned_at = duration_now();
        notify_say(letter->responder, letter->report, "its owner is warned of its %s",
                   finding_kind_names.items[letter->kind]);
    } else if (letter->ending && !letter->is_repeat) {
        notify_say(letter->responder, letter->report,
                   "not ended until a warning reaches its owner, by %s",
                   letter->responder->policy->mail ? "mail" : "mail = yes or in its output");
    }
}

/* Others take the note of a warning for its proof, so that is written last. */
static void take_receipt(const struct letter *letter, const char *failure)
{
    complain(letter, "mail its owner", failure);
    if (letter->action != ACTION_WARNED)
        return;
    if (!failure || !letter->ending)
        note_in_record(letter);
    settle_warning(letter, !failure);
}

void owner_send_mail(struct outbox *outbox)
{
    outbox_send(outbox, take_receipt);
}

static void give_report(const struct letter *letter)
{
    struct responder *responder = letter->responder;
    struct actions *done = &responder->done;
    struct report given = *letter->report;

    /* Outside a cluster, the caller's own report is within reach already. */
    if (!given.snapshot.job.scheduler && responder->owner == geteuid() && done->report_path) {
        done->owner_path = done->owner_path ?: alloc_string(done->report_path);
        return;
    }
    given.action = letter->action;

    AUTO_FREE char *directory =
        alloc_string_or_null(responder->record.directory) ?: follow_link(responder, "cwd");
    char *path = owner_files_write_report(responder, &given, done->owner_path, directory);

    if (path)
        alloc_replace(&done->owner_path, path);
    else
        complain(letter, "give its owner the report", strerror(errno));
}

static struct letter write_letter(struct responder *responder, const struct report *report,
                                  const struct owner_news *news)
{
    struct letter letter = { responder, report, .action = news->action, .ending = news->ending,
                             .is_repeat = news->is_repeat };
    bool is_secret = !save_may_share(responder, report);

    if (news->finding && !is_secret) {
        give_report(&letter);
        letter.report_path = alloc_string_or_null(responder->done.owner_path);
    }
    letter.aftermath = alloc_string_or_null(news->aftermath.line);
    letter_describe(&letter, news->finding, is_secret);
    return letter;
}

static void mail(struct letter *letter)
{
    struct outbox *shared = letter->responder->outbox, own = { 0 };

    outbox_add(shared ?: &own, letter);
    owner_send_mail(&own);
}

void owner_tell(struct responder *responder, const struct report *report, struct owner_news news)
{
    if (!responder->control)
        return;
    responder_allow(responder, TELL_LIMIT);

    AUTO(letter_clear) struct letter letter = write_letter(responder, report, &news);
    AUTO_FREE char *text = message_for_output(&letter);
    bool is_mailed = outbox_accepts(&letter), has_no_file = false;
    AUTO_FREE char *failure =
        is_mailed && news.is_repeat ? NULL : tell_in_output(responder, report, text, &has_no_file);

    complain(&letter, "write to its output", failure);
    if (news.aftermath.copy && !owner_files_append(responder, news.aftermath.copy, "", text))
        notify_say(responder, report, "cannot write to %s: %s", news.aftermath.copy,
                   strerror(errno));
    if (news.action != ACTION_WARNED) {
        note_in_record(&letter);
    } else if (!is_mailed) {
        /* The record is the only place left for an owner who discards the job's output. */
        bool is_noted = (!failure || !news.ending) && note_in_record(&letter);

        settle_warning(&letter, !failure && (!has_no_file || is_noted));
    }
    if (is_mailed)
        mail(&letter);
}

void owner_tell_terminated(const struct responder *responder, const struct report *report)
{
    if (!report->snapshot.job.output || !save_may_share(responder, report))
        return;

    AUTO_FREE char *line = message_of_termination(responder, report, responder->done.report_path);
    AUTO_FREE char *failure = tell_in_output(responder, report, line, &(bool){ false });
    if (failure)
        notify_say(responder, report, "cannot write to its output: %s", failure);
}

void owner_say(const struct responder *responder, const struct report *report, const char *words)
{
    AUTO_FREE char *clean = text_clean(words, TEXT_FOR_TERMINAL);
    AUTO_FREE char *line = alloc_format(CONTROL_PREFIX "%s\n", clean);

    responder_allow(responder, TELL_LIMIT);
    free(tell_in_output(responder, report, line, &(bool){ false }));
}
