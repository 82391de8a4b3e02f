#include "nodes/oversee.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "act/account.h"
#include "act/notify.h"
#include "act/owner.h"
#include "act/recovery.h"
#include "act/report_file.h"
#include "act/respond.h"
#include "act/step.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "base/hash.h"
#include "base/text.h"
#include "format/state.h"
#include "model/policy_choice.h"
#include "os/private_dir.h"
#include "os/proc.h"
#include "render/status.h"

#define PREFIX "judged-"
#define REPORTS_KEPT 200
#define STATE_KEPT (7 * DAY) /* a job that is not heard of may only have a silent node */

struct overseen {
    struct responder responder;
    struct policy policy;
    const struct report *report;
    char *path; /* of its state */
};

/* Each run of a requeued job has its own. Its times do not outlast this host's boot. */
static char *name_state(const struct overseer *overseer, const struct gathered_job *job)
{
    const struct snapshot *whole = &job->whole.snapshot;
    const struct process *root = snapshot_process(whole, whole->scope.root);
    char boot[64];

    proc_read(AT_FDCWD, boot, sizeof boot, "/proc/sys/kernel/random/boot_id");

    uint64_t hash = hash_string(hash_string(HASH_START, boot), job->key);
    if (root && !whole->scope.script_elsewhere)
        hash = hash_number(hash_number(hash, (uint64_t)root->pid), root->sample.start_time);
    return alloc_format("%s/" PREFIX "%016" PRIx64 ".json", overseer->state_dir, hash);
}

static bool load_state(const char *path, struct actions *done)
{
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "%s", path);
    if (!text)
        return false;

    AUTO(report_clear) struct report heading;
    report_init(&heading);

    AUTO_FREE char *fault = state_decode(text, &(struct sweep_state){ 0 }, done, &heading);
    if (fault) {
        diag_say("%s is damaged, so any grace of that job starts again: %s", path, fault);
        actions_clear(done);
    }
    return true;
}

static void save_state(struct overseer *overseer, const char *path, const struct actions *done,
                       struct report heading)
{
    heading.snapshot.processes.count = 0;

    AUTO_FREE char *text = state_encode(&(struct sweep_state){ 0 }, done, &heading);
    if (private_dir_write(path, text))
        return;
    diag_say("cannot save %s: %s; warnings may be repeated", path, strerror(errno));
    overseer->is_incomplete = true;
}

static const struct judgement *judge_by(const struct policy *policy, void *context)
{
    struct gathered_job *job = context;

    gather_judge(job, policy->patience, policy->horizon);
    return &job->whole.judgement;
}

/* Replaces `policies` with the job's, and returns the one by which it is left judged. */
static struct policy judge_by_policy(const struct overseer *overseer, struct gathered_job *job,
                                     policy_vec *policies)
{
    const struct snapshot *whole = &job->whole.snapshot;

    VEC_FREE(policies);
    *policies = site_policies_for(overseer->site, &whole->job, NULL);
    VEC_EACH (policy, policies) {
        if (overseer->only_reports)
            policy_restrain(policy);
        policy->patience = policy->patience ?: job->patience;
        policy_heed_patience(policy, whole->scope.own_patience);
    }
    return policy_choose(policies, judge_by, job);
}

/* Each of these two returns why the job is to be left alone, which the caller owns; or NULL. */

static char *doubt_snapshots(const struct gathered_job *job)
{
    if (!job->is_of_sweeps || job->whole.snapshot.depth != DEPTH_CONFIRM)
        return alloc_string("its snapshots are not a sweep's of one run of a scheduler's job");
    if (job->stale.names.count == 0)
        return NULL;

    AUTO_FREE char *hosts = labels_fold(&job->stale, LABELS_AS_HOSTS);
    return alloc_format("its snapshot from %s is over %s old, or the clock there is slow", hosts,
                        duration_format(GATHER_MAX_AGE).text);
}

/* It replaces all that the snapshots claim of the job. */
static char *ask_scheduler(struct responder *responder, struct gathered_job *job)
{
    struct job_identity *identity = &job->whole.snapshot.job;
    struct job_record *record = &responder->record;
    char *failure = control_find(responder->control, identity, record);

    owner_measure_outage(responder);
    if (failure)
        return failure;
    if (record->state != RECORD_RUNNING)
        return alloc_string(record->state == RECORD_NONE ? "its scheduler cannot be asked about it"
                                                         : "its scheduler is not running it");
    VEC_EACH (host, &job->answered.names) {
        if (!control_runs_on(responder->control, record, *host))
            return alloc_format("its scheduler does not say that it runs on %s", *host);
    }
    gather_add_idle(job, &record->hosts);
    control_copy_facts(identity, record);
    alloc_replace(&identity->output, alloc_string_or_null(record->facts.output));
    responder->owner = record->owner;
    responder->done.is_kept = record->is_kept;
    return NULL;
}

/* Says each cause once, since cron mails it. NULL: there is none now. True if it was said. */
static bool leave_alone(struct actions *done, const struct report *report, const char *cause)
{
    AUTO_FREE char *name = status_name_job(report);
    uint64_t hash = cause && report->judgement.findings.count ? hash_string(HASH_START, cause) : 0;
    bool is_new = hash && hash != done->left_alone_for;

    done->left_alone_for = hash;
    if (is_new)
        diag_say("%s is left alone: %s", name, cause);
    return is_new;
}

/* False if the job cannot be responded to. */
static bool verify(struct overseer *overseer, struct responder *responder, struct gathered_job *job)
{
    AUTO_FREE char *doubt = doubt_snapshots(job) ?: ask_scheduler(responder, job);
    bool has_ended = responder->record.state == RECORD_ABSENT;

    if (!doubt)
        return true;
    if (has_ended && action_ends_job(responder->done.action))
        return false; /* its processes take a while to go */
    if (leave_alone(&responder->done, &job->whole, doubt) && overseer->audience == AUDIENCE_CRON)
        notify_cron(responder, &job->whole, NULL);
    overseer->is_incomplete |= !has_ended;
    return false;
}

static void respond_to(struct responder *responder, struct policy *policy, struct report *whole)
{
    const struct snapshot *snapshot = &whole->snapshot;
    const struct job_overrides overrides = { .spare = snapshot->scope.opts_out };

    leave_alone(&responder->done, whole, snapshot->scope.unheard);
    if (snapshot->scope.unheard)
        policy->warn = policy->kill = CONFIDENCE_NONE;
    step_note_exemptions(responder, snapshot, &overrides);
    responder->age = MAX(duration_since_epoch() - duration_from_timespec(snapshot->time), 0);
    respond(responder, whole);
}

static void free_overseen(struct overseen *overseen)
{
    responder_clear(&overseen->responder);
    free(overseen->path);
    free(overseen);
}

void oversee_job(struct overseer *overseer, struct gathered_job *job)
{
    struct overseen *overseen = alloc_zeroed(1, sizeof *overseen);
    struct responder *responder = &overseen->responder;
    struct policy *policy = &overseen->policy;
    AUTO_VEC policy_vec policies = { 0 };
    const char *path = overseen->path = name_state(overseer, job);

    overseen->report = &job->whole;
    *policy = judge_by_policy(overseer, job, &policies);
    *responder = (struct responder){
        .settings = { .report = overseer->reports,
                      .is_verbose = overseer->is_verbose,
                      .is_private = true },
        .audience = overseer->audience,
        .policy = policy,
        .control = &overseer->control,
        .ends = &overseer->ends,
        .outbox = &overseer->outbox,
        .roundup = &overseer->roundup,
    };
    bool is_known = load_state(path, &responder->done);

    /* The scheduler is spared a question about each of the cluster's healthy jobs. */
    if (job->whole.judgement.findings.count == 0 && responder->done.action != ACTION_WARNED) {
        if (is_known && job->whole.judgement.verdict == VERDICT_WORKING) {
            recovery_note(responder, &job->whole);
            account_for(responder, &job->whole);
            if (account_close(&responder->done))
                unlink(path);
        }
    } else {
        if (verify(overseer, responder, job)) {
            *policy = judge_by_policy(overseer, job, &policies);
            respond_to(responder, policy, &job->whole);
        }
        save_state(overseer, path, &responder->done, job->whole);
    }
    trial_list(&overseer->trial, &job->whole, &policies);
    if (outbox_has(&overseer->outbox, responder))
        VEC_PUSH(&overseer->mailed, overseen);
    else
        free_overseen(overseen);
}

static void post(struct overseer *overseer)
{
    owner_send_mail(&overseer->outbox);
    VEC_EACH (entry, &overseer->mailed) {
        save_state(overseer, (*entry)->path, &(*entry)->responder.done, *(*entry)->report);
        free_overseen(*entry);
    }
    VEC_FREE(&overseer->mailed);
    roundup_print(&overseer->roundup);
}

static void forget_job(const struct overseer *overseer, const char *name)
{
    AUTO_FREE char *path = alloc_format("%s/%s", overseer->state_dir, name);
    AUTO(actions_clear) struct actions done = { 0 };

    load_state(path, &done);
    if (account_close(&done))
        unlink(path);
}

void oversee_finish(struct overseer *overseer)
{
    AUTO_CLOSEDIR DIR *entries = opendir(overseer->state_dir);
    struct stat status;

    post(overseer);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (text_starts_with(entry->d_name, PREFIX) &&
            fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            duration_since_epoch() - duration_from_timespec(status.st_mtim) > STATE_KEPT)
            forget_job(overseer, entry->d_name);
    }
    private_dir_prune(overseer->reports, REPORT_FILE_PATTERN, REPORTS_KEPT);
    control_clear(&overseer->control);
}
