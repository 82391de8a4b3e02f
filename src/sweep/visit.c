#include "sweep/visit.h"

#include <errno.h>
#include <fcntl.h>

#include "act/account.h"
#include "act/finish.h"
#include "act/notify.h"
#include "act/owner.h"
#include "act/recovery.h"
#include "act/step.h"
#include "base/alloc.h"
#include "base/text.h"
#include "judge/next_look.h"
#include "model/job_devices.h"
#include "sample/connections.h"
#include "sched/proxy.h"
#include "sweep/state_dir.h"
#include "worker/environment.h"

/* After the first look, two let a job's threads settle or be seen to tick. Then it is examined. */
#define LOOKS_BEFORE_EXAMINING 3

/* Many jobs can hang at once, and each may have large debug files of its own. */
#define FEW_JOBS 4
#define TIME_FOR_LINES (10 * SECOND)

struct visit {
    struct visits *visits;
    const struct node_job *entry;
    struct sweep_state state;
    struct job_overrides overrides;
    char *unanswered; /* why its scheduler did not describe it, or NULL */
    bool is_new, is_passed_over;
};

static bool has_terminal(const struct job *job)
{
    VEC_EACH (member, &job->listed) {
        AUTO_FREE char *input = proc_link(AT_FDCWD, "/proc/%d/fd/0", member->pid);

        if (text_matches(input, "/dev/pts/*|/dev/tty*"))
            return true;
    }
    return false;
}

static enum job_purpose find_purpose(const struct watched *watched)
{
    const struct visit *visit = watched->context;

    if (visit->entry->scheduler && !has_terminal(&watched->job))
        return PURPOSE_TO_END;
    return visit->visits->settings->selection.names.count ? PURPOSE_NAMED : PURPOSE_UNKNOWN;
}

static bool is_unnamed(const struct visit *visit)
{
    return visit->entry->scheduler && visit->entry->scheduler->has_unnamed_jobs;
}

static void read_overrides(struct watched *watched)
{
    struct visit *visit = watched->context;
    const struct scheduler *scheduler = visit->entry->scheduler;

    visit->overrides = environment_read_overrides(&watched->job, scheduler ? &scheduler->env : NULL,
                                                  &visit->visits->idle_workers);
    if (is_unnamed(visit))
        watched->report.snapshot.scope.script_elsewhere =
            visit->overrides.claims.is_step || !*visit->overrides.claims.id;
}

static char *copy_claim(const char *claim)
{
    return *claim ? alloc_string(claim) : NULL;
}

static void take_claims(struct job_identity *job, const struct job_claims *claims)
{
    alloc_replace(&job->id, alloc_string(claims->id));
    alloc_replace(&job->task, copy_claim(claims->task));
    alloc_replace(&job->name, alloc_string(claims->name));
    alloc_replace(&job->queue, copy_claim(claims->queue));
    alloc_replace(&job->account, copy_claim(claims->account));
    job->cpus = text_count(claims->cpus);
    job->nodes = text_count(claims->nodes);
}

/* What only its environment tells. */
static void name_job(struct watched *watched)
{
    const struct visit *visit = watched->context;
    const struct job_claims *claims = &visit->overrides.claims;
    struct job_identity *job = &watched->report.snapshot.job;

    if (is_unnamed(visit) && !job->name) {
        read_overrides(watched);
        if (*claims->id)
            take_claims(job, claims);
    } else if (visit->is_new && sched_names_tasks_in_environment(visit->entry->scheduler)) {
        read_overrides(watched);
        if (*claims->array_id && *claims->task) {
            job->own_id = job->id;
            job->id = alloc_string(claims->array_id);
            alloc_replace(&job->task, alloc_string(claims->task));
        }
    }
}

/* The site's file and the options, and then what the job may ask. */
static void resolve_policy(struct watched *watched)
{
    const struct visit *visit = watched->context;
    const struct node_process *root = node_process(visit->visits->node, visit->entry->job.root);
    policy_vec policies = site_policies_for(watched->settings.site, &watched->report.snapshot.job,
                                            root ? root->stat.name : NULL);

    VEC_EACH (policy, &policies) {
        if (visit->visits->settings->only_reports)
            policy_restrain(policy);
        if (!visit->visits->settings->keeps_ledger)
            policy->ledger = NULL;
        policy_heed_patience(policy, visit->state.own_patience);
    }
    watched_set_policies(watched, policies);
    watched->responder.wish = visit->overrides.finish;
    step_note_exemptions(&watched->responder, &watched->report.snapshot, &visit->overrides);
}

static void tell_policy(struct watched *watched)
{
    const struct visit *visit = watched->context;
    const struct policy *policy = &watched->settings.policy;

    trial_list(&visit->visits->trial, &watched->report, &watched->policies);
    if (!policy->is_undecided || !site_policy_acts(watched->settings.site))
        return;
    visit->visits->has_undecided = true;
    if (!policy->only_looks)
        notify_undecided(&watched->report, visit->unanswered);
}

struct watched *visits_add(struct visits *visits, const struct node_job *entry)
{
    struct job job;
    proxy_build_job(visits->node, entry, &job);

    struct watched *watched = watched_new(job, &visits->watch, visits->supervisor);
    struct visit *visit = watched->context = alloc_zeroed(1, sizeof *visit);
    *visit = (struct visit){ .visits = visits, .entry = entry };

    /* The counters vouch for a gap of any length: a thread whose own are unchanged was still. */
    watched->settings.interval = DURATION_MAX;
    watched->responder.audience = visits->format == FORMAT_TEXT ? AUDIENCE_CRON : AUDIENCE_MONITOR;
    watched->report.snapshot.scope.proof_waits = true;
    watched->report.snapshot.scope.script_elsewhere = !entry->has_script;
    watched->responder.control = &visits->control;
    watched->responder.outbox = &visits->outbox;
    watched->responder.roundup = &visits->roundup;
    watched->responder.ends = visits->ends;
    watched->dispatch.workers.idle = &visits->idle_workers;
    watched_set_entry(watched, entry);
    return *VEC_PUSH(&visits->jobs, watched);
}

void visits_clear(struct visits *visits)
{
    VEC_EACH (watched, &visits->jobs) {
        struct visit *visit = (*watched)->context;

        free(visit->unanswered);
        free(visit);
    }
    control_clear(&visits->control);
    idle_workers_clear(&visits->idle_workers);
    watched_vec_clear(&visits->jobs);
}

void visit_pass_over(struct watched *watched)
{
    struct visit *visit = watched->context;
    struct snapshot *snapshot = &watched->report.snapshot;

    visit->is_passed_over = true;
    clock_gettime(CLOCK_REALTIME, &snapshot->time);
    snapshot_warn(snapshot, "reading the job of process %d blocks, so it was passed over",
                  watched->job.root);
    watched_judge(watched);
}

bool visit_has_examined(const struct watched *watched)
{
    return watched->looks > LOOKS_BEFORE_EXAMINING;
}

static bool is_due(struct watched *watched)
{
    const struct visit *visit = watched->context;

    resolve_policy(watched);

    /* A snapshot is to be judged elsewhere, with any patience, so it needs every wait. */
    if (visit->visits->format == FORMAT_SNAPSHOT)
        return true;
    return !watched->report.snapshot.history.suspended &&
           ((visit->state.examined.at && visit->state.rules_mark != visit->visits->rules_mark) ||
            next_look_needs_waits(&visit->state.examined, &watched->report,
                                  watched->settings.policy.patience) ||
            respond_is_pending(&watched->responder, &watched->report));
}

static bool has_guests(const struct visit *visit, const struct job_identity *job)
{
    const struct labels *guests = &visit->visits->node->guests;
    const char *id = visit->entry->identity.id;

    return (id && labels_have(guests, id)) ||
           (job->leader_id && labels_have(guests, job->leader_id));
}

/* After the look at the counters. The job's overrides take a worker, so they are read last. */
static bool begin_examining(struct watched *watched)
{
    struct visit *visit = watched->context;
    struct snapshot *snapshot = &watched->report.snapshot;

    name_job(watched);
    if (!snapshot->job.name)
        visit->unanswered = watched_ask_scheduler(watched, &visit->visits->control);
    snapshot->scope.has_guests = has_guests(visit, &snapshot->job);
    resolve_policy(watched);
    tell_policy(watched);
    if (!is_due(watched) && !finish_may_be_asked_for(&watched->responder))
        return false;
    if (watched_heeds_overrides(watched) || visit->visits->format == FORMAT_SNAPSHOT ||
        is_unnamed(visit)) {
        read_overrides(watched);
        snapshot->scope.own_patience = visit->state.own_patience = visit->overrides.patience;
        snapshot->scope.opts_out = visit->overrides.spare;
    }
    snapshot->scope.purpose = find_purpose(watched);
    snapshot->history.recent_since = snapshot->history.now;
    return is_due(watched);
}

static void spend_time(struct visits *visits, duration length)
{
    visits->examining += length;
    if (++visits->examined < FEW_JOBS || visits->examining <= TIME_FOR_LINES)
        return;
    VEC_EACH (watched, &visits->jobs)
        (*watched)->dispatch.settings.lines = false;
}

/* Grid Engine's spool does not say how many a job has, so it is asked once for each hang. */
static bool has_uncounted_gpus(const struct watched *watched)
{
    const struct visit *visit = watched->context;
    const struct report *report = &watched->report;

    return report->judgement.verdict >= VERDICT_SUSPECT &&
           report->judgement.verdict != visit->state.examined.verdict &&
           !report->snapshot.job.gpus &&
           (watched->settings.policy.ledger || job_devices_are_open(&report->snapshot));
}

/* A running job can be renamed, moved or resized, and its scheduler may not have answered before.
 */
static void renew_policy(struct watched *watched)
{
    const struct visit *visit = watched->context;

    resolve_policy(watched);
    if (!step_is_taken(step_find(&watched->responder, &watched->report)) &&
        !has_uncounted_gpus(watched))
        return;
    free(watched_ask_scheduler(watched, &visit->visits->control));
    resolve_policy(watched);
    watched_judge(watched);
}

/* True if the job is to be examined once more. */
static bool finish_examining(struct watched *watched)
{
    struct visit *visit = watched->context;
    struct visits *visits = visit->visits;
    struct report *report = &watched->report;

    if (visits->watch.read.lines && !watched->dispatch.settings.lines &&
        report->judgement.findings.count)
        snapshot_warn(&report->snapshot, "source lines were left out to keep the sweep short; "
                                         "'hangdog show --symbolize' adds them");
    if (watched->settings.policy.heeds_overrides)
        environment_warn(&report->snapshot, &visit->overrides);

    if (visits->format == FORMAT_SNAPSHOT && visit->entry->scheduler &&
        report->snapshot.job.nodes != 1)
        connections_sample(&report->snapshot);

    renew_policy(watched);

    /* A finding that only a longer patience hides has not passed, so it is not withdrawn. */
    bool is_only_hidden = report->judgement.findings.count == 0 &&
                          visit->state.examined.patience > 0 &&
                          watched->settings.policy.patience > visit->state.examined.patience;

    if (report->judgement.quiet_for >= report->snapshot.history.now - visit->state.examined.at)
        recovery_match_findings(&watched->responder.done, &report->judgement);
    spend_time(visits, duration_now() - report->snapshot.history.read_at);
    visit->state.examined.at = report->snapshot.history.now;
    visit->state.examined.patience = watched->settings.policy.patience;
    visit->state.rules_mark = visits->rules_mark;
    visit->state.examined.verdict = report->judgement.verdict;
    watched->ended = job_has_ended(&watched->job);
    return !watched->ended && !is_only_hidden && watched_respond(watched) == RESPONSE_LOOK_AGAIN &&
           watched->looks == LOOKS_BEFORE_EXAMINING + 1;
}

static enum depth choose_depth(struct watched *watched)
{
    const struct visit *visit = watched->context;

    if (watched->looks == 1 && !begin_examining(watched))
        return DEPTH_NONE;
    if (watched->looks < LOOKS_BEFORE_EXAMINING)
        return next_look_needs_spins(&watched->report.snapshot) ? DEPTH_SPINS : DEPTH_COUNTERS;
    if (visit_has_examined(watched) && !finish_examining(watched))
        return DEPTH_NONE;
    return visit->visits->format == FORMAT_SNAPSHOT ? DEPTH_CONFIRM : DEPTH_SURVEY;
}

/* A directory server that did not answer an earlier sweep may answer this one. */
static void name_owner(struct watched *watched)
{
    const struct visit *visit = watched->context;
    struct job_identity *job = &watched->report.snapshot.job;

    if (job_identity_has_user_name(job))
        return;
    responder_allow(&watched->responder, PROGRAM_LIMIT);
    alloc_replace(&job->user, users_name(&visit->visits->node->users, visit->entry->owner));
}

static void save_state(const struct watched *watched)
{
    struct visit *visit = watched->context;

    if (!watched->ended && !state_dir_save(visit->visits->state_dir, &visit->state, watched))
        visit->visits->save_error = errno;
}

void visits_post(struct visits *visits)
{
    AUTO_VEC watched_vec mailed = { 0 };

    VEC_EACH (watched, &visits->jobs) {
        if (outbox_has(&visits->outbox, &(*watched)->responder))
            VEC_PUSH(&mailed, *watched);
    }
    owner_send_mail(&visits->outbox);
    VEC_EACH (watched, &mailed)
        save_state(*watched);
    roundup_print(&visits->roundup);
}

enum depth visit_next(struct watched *watched)
{
    struct visit *visit = watched->context;
    struct visits *visits = visit->visits;

    if (visit->is_passed_over || watched->ended)
        return DEPTH_NONE;
    if (watched->looks == 0) {
        visit->is_new = !state_dir_load(visits->state_dir, &visit->state, watched);
        name_owner(watched);
        resolve_policy(watched);
        return DEPTH_COUNTERS;
    }

    enum depth depth = choose_depth(watched);
    if (!depth && !visit_has_examined(watched))
        account_for(&watched->responder, &watched->report);
    if (!depth)
        save_state(watched);
    return depth;
}
