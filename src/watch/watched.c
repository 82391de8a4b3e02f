#include "watch/watched.h"

#include <sys/utsname.h>

#include "base/alloc.h"
#include "judge/judge.h"
#include "model/policy_choice.h"
#include "sample/force_exit.h"
#include "watch/look.h"

void watched_describe_host(struct snapshot *snapshot)
{
    struct utsname system;

    alloc_replace(&snapshot->version, alloc_string(PACKAGE_VERSION));
    alloc_replace(&snapshot->host, alloc_string(uname(&system) == 0 ? system.nodename : ""));
}

/* A thread can have only one tracer. */
void watch_settings_follow_turns(struct watch_settings *settings)
{
    if (settings->read.stop != STOP_NEVER && !settings->read.tracer)
        settings->read.follower = follower_new();
}

static void let_go(void *follower)
{
    if (follower)
        follower_let_go(follower);
}

struct watched *watched_new(struct job job, const struct watch_settings *settings,
                            const struct supervisor *supervisor)
{
    struct watched *watched = alloc_zeroed(1, sizeof *watched);

    *watched = (struct watched){
        .job = job,
        .settings = *settings,
        .responder = { .settings = settings->act,
                       .policy = &watched->settings.policy,
                       .supervisor = supervisor,
                       .job = &watched->job,
                       .let_go = let_go,
                       .force_exit = force_exit,
                       .crash_tracer = settings->read.tracer,
                       .tracer = settings->read.follower },
        .following = { .follower = settings->read.follower },
        .dispatch = { .snapshot = &watched->report.snapshot,
                      .job = &watched->job,
                      .settings = settings->read },
        .files = { &watched->settings.progress, &watched->settings.act },
        .timeout = { .limit = settings->timeout, .counted_at = duration_now() },
    };
    report_init(&watched->report);
    watched_describe_host(&watched->report.snapshot);
    watched->report.snapshot.scope.root = job.root;
    return watched;
}

void watched_free(struct watched *watched)
{
    following_clear(&watched->following);
    breakpoints_clear(&watched->breakpoints);
    progress_files_clear(&watched->files);
    workers_clear(&watched->dispatch.workers);
    responder_clear(&watched->responder);
    report_clear(&watched->report);
    job_clear(&watched->job);
    VEC_FREE(&watched->policies);
    free(watched);
}

void watched_vec_clear(watched_vec *jobs)
{
    VEC_EACH (watched, jobs)
        watched_free(*watched);
    VEC_FREE(jobs);
}

void watched_set_entry(struct watched *watched, const struct node_job *entry)
{
    watched->responder.job = &entry->job;
    watched->responder.owner = entry->owner;
    watched->report.snapshot.job = job_identity_copy_names(&entry->identity);
}

char *watched_ask_scheduler(struct watched *watched, struct control *control)
{
    struct job_identity *job = &watched->report.snapshot.job;
    AUTO(job_record_clear) struct job_record record = { 0 };

    responder_allow(&watched->responder, 3 * PROGRAM_LIMIT);

    char *failure = control_find(control, job, &record);
    if (!failure && record.facts.name && record.owner == watched->responder.owner)
        control_copy_facts(job, &record);
    return failure;
}

void watched_resume(struct watched *watched, struct report *earlier)
{
    struct snapshot *snapshot = &watched->report.snapshot;

    earlier->snapshot.scope = snapshot->scope;
    report_clear(&watched->report);
    watched->report = *earlier;
    *earlier = (struct report){ 0 };
    watched_describe_host(snapshot);

    /* Nothing says when a suspension ended, so none of the gap is quiet time. */
    if (snapshot->history.suspended)
        snapshot->history.read_at = duration_now();
}

static const struct judgement *judge_by(const struct policy *policy, void *context)
{
    struct report *report = context;
    struct judgement earlier = report->judgement;

    report->snapshot.scope.horizon = policy->horizon;
    report->judgement = judge(&report->snapshot, &earlier, policy->patience);
    judgement_clear(&earlier);
    return &report->judgement;
}

void watched_judge(struct watched *watched)
{
    if (watched->policies.count > 1)
        watched->settings.policy = policy_choose(&watched->policies, judge_by, &watched->report);
    else
        judge_by(&watched->settings.policy, &watched->report);
}

void watched_set_policies(struct watched *watched, policy_vec policies)
{
    VEC_FREE(&watched->policies);
    watched->policies = policies;
    watched->settings.policy = *policy_least_patient(&policies);
    if (policies.count > 1 && watched->looks > 0)
        watched_judge(watched);
}

bool watched_heeds_overrides(const struct watched *watched)
{
    VEC_EACH (policy, &watched->policies) {
        if (policy->heeds_overrides)
            return true;
    }
    return false;
}

void watched_judge_event(struct watched *watched, struct event event)
{
    watched->report.snapshot.event = event;
    watched->responder.saved = false;
    watched_judge(watched);
}

/* That may mean searching all of a process's memory, so no other look does it. */
static void read_exit(struct watched *watched)
{
    pid_t *wanted = &watched->dispatch.settings.exit_of;

    *wanted = respond_find_exit_to_read(&watched->responder, &watched->report);
    if (!*wanted)
        return;
    responder_allow(&watched->responder, 0);
    look(watched, DEPTH_CONFIRM);
    watched_judge(watched);
    *wanted = 0;
}

enum response watched_respond(struct watched *watched)
{
    read_exit(watched);

    bool may_write = watched->settings.progress.count > 0 &&
                     respond_has_work(&watched->responder, &watched->report);
    enum response response = respond(&watched->responder, &watched->report);

    if (may_write && response != RESPONSE_ENDED)
        progress_files_pass_over_output(&watched->files, &watched->report.snapshot);
    return response;
}
