#include "act/account.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "act/ledgers.h"
#include "act/notify.h"
#include "act/witness.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "format/ledger.h"
#include "os/append.h"
#include "os/subprocess.h"
#include "render/describe.h"

#define FILE_LIMIT (10 * SECOND)
#define LAG_PERCENT 1
#define LONGEST_LAG (15 * MINUTE)
#define WRITE_FAULT "cannot write to the ledger %s: %s; that will be tried again"
#define SILENT_NAME "the ledger"

struct writing {
    const struct ledger_account *account;
    int error;
};

static void write_owed(void *task)
{
    struct writing *writing = task;

    writing->error = append_durably(writing->account->path, writing->account->owed) ? 0 : errno;
}

/* Returns 0, or an errno. */
static int settle(struct ledger_account *account)
{
    struct writing writing = { .account = account };

    if (account->owed && !subprocess_call(write_owed, &writing, sizeof writing, FILE_LIMIT))
        return errno;
    if (!writing.error)
        alloc_replace(&account->owed, NULL);
    return writing.error;
}

static void owe(struct ledger_account *account, const struct ledger_entry *entry)
{
    AUTO_FREE char *line = ledger_encode(entry);

    alloc_replace(&account->owed, alloc_format("%s%s", account->owed ?: "", line));
    account->written_until = entry->time;
}

/* False if there is none. Clear the entry either way. */
static bool find_open_hang(const struct ledger_account *account, struct ledger_entry *hang)
{
    AUTO_FREE char *fault = ledger_decode(account->hang ?: "", hang);

    return !fault;
}

/* It lasted until the latest look that saw it, for all that is known. */
static void close_hang(struct ledger_account *account, enum outcome outcome)
{
    AUTO(ledger_entry_clear) struct ledger_entry hang;

    if (find_open_hang(account, &hang) &&
        (hang.outcome == OUTCOME_HUNG || hang.time > account->written_until)) {
        hang.outcome = hang.outcome == OUTCOME_HUNG ? outcome : hang.outcome;
        owe(account, &hang);
    }
    alloc_replace(&account->hang, NULL);
}

static enum outcome find_outcome(enum action action)
{
    return action == ACTION_CANCELLED   ? OUTCOME_CANCELLED
           : action == ACTION_REQUEUED  ? OUTCOME_REQUEUED
           : action == ACTION_SIGNALLED ? OUTCOME_SIGNALLED
           : action == ACTION_FINISHED  ? OUTCOME_FINISHED
                                        : OUTCOME_HUNG;
}

/* A hang that is only possible is no waste, unless the job has been ended for it. */
static const struct finding *find_cause(const struct report *report, enum action action)
{
    VEC_EACH (finding, &report->judgement.findings) {
        if (finding_is_hang(finding) &&
            (finding->confidence >= CONFIDENCE_LIKELY || action_ends_job(action)))
            return finding;
    }
    return NULL;
}

/* A deadlock can hold while other threads work. It is as old as its culprits' last progress. */
duration account_measure_stillness(const struct report *report, const struct finding *cause)
{
    const struct snapshot *snapshot = &report->snapshot;
    duration progressed_at = -1;

    for (size_t i = 0; cause && i < MIN(cause->culprits, cause->threads.count); i++) {
        const struct thread *thread = snapshot_thread(snapshot, cause->threads.items[i], NULL);

        if (thread)
            progressed_at = MAX(progressed_at, thread->history.progressed_at);
    }
    bool is_proven = progressed_at >= 0 && cause->confidence == CONFIDENCE_CERTAIN;
    return MAX(report->judgement.quiet_for, is_proven ? snapshot->history.now - progressed_at : 0);
}

/* The same on every node, and never what a Slurm job's environment claims. */
static char *name_job(const struct snapshot *snapshot)
{
    const struct process *root = snapshot_process(snapshot, snapshot->scope.root);

    return alloc_string_or_null(snapshot->job.own_id)     ?: describe_job_id(&snapshot->job)
           ?: alloc_format("%d-%" PRIu64 "@%s", snapshot->scope.root,
                           root ? root->sample.start_time : 0, snapshot->host ?: "");
}

/* A job that is left to hang goes on costing, but need not have a line from each sweep of a week.
 */
static bool lags(const struct ledger_account *account, const struct ledger_entry *hang)
{
    time_t allowed = MIN((hang->time - hang->since) * LAG_PERCENT / 100, LONGEST_LAG / SECOND);

    return hang->time - account->written_until > allowed;
}

static void extend_hang(struct actions *done, const struct snapshot *snapshot,
                        const struct finding *cause, time_t since)
{
    struct ledger_account *account = &done->ledger;
    AUTO(ledger_entry_clear) struct ledger_entry earlier;
    bool is_open = find_open_hang(account, &earlier);
    AUTO_FREE char *job = name_job(snapshot);
    AUTO_FREE char *place = cause->blame.count ? place_describe(cause->blame.items) : NULL;
    struct ledger_entry hang = {
        .since = is_open ? earlier.since : since,
        .time = MAX(snapshot->time.tv_sec, earlier.time),
        .host = snapshot->host,
        .scheduler = snapshot->job.scheduler,
        .job = job,
        .user = snapshot->job.user,
        .queue = snapshot->job.queue,
        .account = snapshot->job.account,
        .cpus = snapshot->job.cpus,
        .gpus = snapshot->job.gpus,
        .kind = finding_kind_name(cause),
        .place = place,
        .fingerprint = cause->fingerprint,
        .outcome = find_outcome(done->action),
    };

    if (!is_open || hang.outcome != earlier.outcome || (!account->owed && lags(account, &hang)))
        owe(account, &hang);
    alloc_replace(&account->hang, ledger_encode(&hang));
}

void account_for(struct responder *responder, const struct report *report)
{
    struct ledger_account *account = &responder->done.ledger;
    if (!responder->policy->ledger || report->judgement.verdict == VERDICT_UNKNOWN)
        return;

    const struct finding *cause = find_cause(report, responder->done.action);
    duration now = duration_from_timespec(report->snapshot.time);
    duration since = now - account_measure_stillness(report, cause);
    bool has_failed = account->owed;

    if (account->hang && since > account->seen_at &&
        !witness_is_stuck(&responder->done, &report->snapshot))
        close_hang(account, OUTCOME_RECOVERED);
    if (cause) {
        extend_hang(&responder->done, &report->snapshot, cause, since / SECOND);
        alloc_replace(&account->path, alloc_string(responder->policy->ledger));
        account->seen_at = now;
    }
    if (!account->owed || !account->path || control_is_silent(responder->control, SILENT_NAME))
        return;
    responder_allow(responder, FILE_LIMIT);

    int error = settle(account);
    if (error == ETIMEDOUT)
        control_note_silence(responder->control, SILENT_NAME);
    if (error && !has_failed)
        notify_say(responder, report, WRITE_FAULT, account->path, strerror(error));
}

bool account_close(struct actions *done)
{
    close_hang(&done->ledger, OUTCOME_GONE);

    int error = done->ledger.path ? settle(&done->ledger) : 0;
    if (error)
        diag_say(WRITE_FAULT, done->ledger.path, strerror(error));
    return !error;
}

struct totalling {
    const struct site_policy *site;
    bool is_known;
    double core_seconds, gpu_seconds;
};

static void read_ledgers(void *task)
{
    struct totalling *totalling = task;
    AUTO(labels_clear) struct labels paths = site_policy_list_ledgers(totalling->site);
    AUTO(waste_clear) struct waste waste = { 0 };

    totalling->is_known = paths.names.count > 0;
    VEC_EACH (path, &paths.names)
        totalling->is_known &= ledgers_read(&waste, *path, LEDGER_QUIETLY);
    waste_conclude(&waste);
    totalling->core_seconds = waste.total.core_seconds;
    totalling->gpu_seconds = waste.total.gpu_seconds;
}

void account_add_total(struct status_summary *summary, const struct site_policy *site)
{
    struct totalling totalling = { .site = site };

    subprocess_call(read_ledgers, &totalling, sizeof totalling, FILE_LIMIT);
    summary->has_waste = totalling.is_known;
    summary->wasted_core_seconds = totalling.core_seconds;
    summary->wasted_gpu_seconds = totalling.gpu_seconds;
}
