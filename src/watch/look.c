#include "watch/look.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "job/peers.h"
#include "judge/history.h"
#include "judge/next_look.h"
#include "judge/progress.h"
#include "model/fields.h"
#include "os/proc.h"
#include "os/users.h"
#include "rules/notes.h"
#include "sample/freezer.h"
#include "sample/sample.h"
#include "sample/traffic.h"
#include "sched/proxy.h"
#include "wait/decode.h"

#define LOOK_LIMIT (SUPERVISOR_STEP_LIMIT * 2 / 5) /* a confirmation may share the step */
#define EXITED_CPU_LIMIT (50 * MILLISECOND)
#define CATALOG_LIMIT ((size_t)32 << 20)

void look_begin(struct watched *watched)
{
    struct snapshot *snapshot = &watched->report.snapshot;
    AUTO_FREE char *status = snapshot->job.user ? NULL : proc_status(watched->job.root);

    if (status)
        snapshot->job.user = users_name(NULL, (uid_t)proc_number(status, "Uid:", 10));
    clock_gettime(CLOCK_REALTIME, &snapshot->time);
}

/* If hangdog was suspended with the job, or starved with it, that time was not quiet time. */
static void advance_clock(struct job_history *history, duration interval)
{
    duration now = duration_now();

    if (history->read_at)
        history->now += MAX(1, MIN(now - history->read_at, 2 * interval + SECOND));
    history->read_at = now;
    history->looks++;
}

/* Only something outside the job can continue the command itself, so it is waiting, not hung. */
static bool is_suspended(const struct watched *watched)
{
    const struct process *root = snapshot_process(&watched->report.snapshot, watched->job.root);
    const struct thread *thread = root ? process_thread(root, root->sample.live_tid) : NULL;

    if (!thread || thread->sample.state == 'R')
        return false;
    return thread->sample.state == 'T' || (!watched->was_active && freezer_holds(root->pid));
}

/* A week of ever new stacks must not grow without bound. */
static void renew_catalog(struct snapshot *snapshot)
{
    struct catalog *old = snapshot->catalog;

    snapshot->catalog = catalog_new();
    VEC_EACH (process, &snapshot->processes)
        type_import(&process_type, process, snapshot->catalog);
    catalog_free(old);
}

/* The CPU time of threads that have exited. */
static duration count_exited_cpu(const struct snapshot *snapshot)
{
    duration total = 0;

    VEC_EACH (process, &snapshot->processes) {
        /* A spinning thread runs on between the reading of its process's clock and of its own. */
        if (process->may_spin)
            continue;
        total += process->sample.cpu;
        VEC_EACH (thread, &process->threads)
            total -= thread->sample.counters.on_cpu;
    }
    return total;
}

static void read_counters(struct watched *watched)
{
    struct snapshot *snapshot = &watched->report.snapshot;
    duration exited = count_exited_cpu(snapshot);

    sample_job(snapshot, &watched->job, watched->looks == 0 ? READ_ALL : READ_CHANGES);

    /* Between looks that are minutes apart, a thread can start, work and exit. */
    snapshot->lost_process |= count_exited_cpu(snapshot) - exited > EXITED_CPU_LIMIT;
    THREAD_EACH (process, thread, snapshot) {
        if (thread->wait.kind == WAIT_NONE)
            decode_outline(thread);
    }
}

static enum thoroughness choose_thoroughness(const struct watched *watched, enum depth depth)
{
    if (watched->settings.once)
        return READ_ONCE;

    /* What could not be read is tried again at each survey. */
    if (depth == DEPTH_SURVEY && watched->report.snapshot.warnings.count == 0 &&
        watched->job.extent != JOB_FOREST)
        return READ_CHANGES;
    return depth == DEPTH_ROUTINE ? READ_CHANGES : READ_ALL;
}

static void read_waits(struct watched *watched, enum depth depth)
{
    struct snapshot *snapshot = &watched->report.snapshot;

    if (catalog_size(snapshot->catalog) > CATALOG_LIMIT)
        renew_catalog(snapshot);
    if (watched->job.follows_sockets && (depth == DEPTH_CONFIRM || watched->looks == 0))
        peers_find(&watched->job);
    sample_job(snapshot, &watched->job, choose_thoroughness(watched, depth));
    if (depth != DEPTH_ROUTINE) {
        watched->surveyed_at = snapshot->history.now;
        string_vec_clear(&snapshot->warnings);
    }
    if (depth >= DEPTH_FRAMES)
        watched->framed_at = snapshot->history.now;
    dispatch_pass(&watched->dispatch, depth, duration_now() + LOOK_LIMIT);
}

static bool is_survey_due(const struct watched *watched)
{
    const struct job_history *history = &watched->report.snapshot.history;

    return history->read_at && history->now + watched->settings.interval - watched->surveyed_at >=
                                   next_look_survey_period(&watched->report.snapshot,
                                                           watched->settings.policy.patience);
}

static enum depth choose_depth(const struct watched *watched, enum depth asked)
{
    const struct snapshot *snapshot = &watched->report.snapshot;
    enum depth depth = asked == DEPTH_ROUTINE && is_survey_due(watched) ? DEPTH_SURVEY : asked;

    if (depth == DEPTH_SURVEY &&
        (notes_need_frames(&watched->settings.read.rules, snapshot) ||
         next_look_needs_frames(snapshot, watched->framed_at, watched->settings.policy.patience)))
        return DEPTH_FRAMES;
    return depth;
}

static void follow_turns(struct watched *watched)
{
    struct snapshot *snapshot = &watched->report.snapshot;
    struct follow_plan plan = next_look_follows(snapshot, watched->settings.policy.patience);

    if (!plan.is_stuck)
        following_forget(&watched->following, snapshot);
    if (plan.has_only_clocks)
        watched->follows_until = snapshot->history.now + watched->settings.policy.patience / 2;

    /* A look that catches a clock in the middle of a turn must not make a gap just there. */
    VEC_SORT(&plan.threads, proc_compare_pids);
    if (!plan.is_stuck || plan.has_only_clocks || snapshot->history.now >= watched->follows_until)
        following_plan(&watched->following, snapshot, &plan.threads);
    VEC_FREE(&plan.threads);
}

static void take_devices(struct watched *watched)
{
    const struct device_query *query = watched->settings.devices;
    struct snapshot *snapshot = &watched->report.snapshot;
    duration age = MAX(0, snapshot->history.read_at - query->asked_at);

    if (!query->readings)
        return;
    if (query->asked_at > watched->devices_asked_at)
        readings_assign(query->readings, snapshot, MAX(1, snapshot->history.now - age));
    watched->devices_asked_at = query->asked_at;
    VEC_EACH (process, &snapshot->processes) {
        if (process->devices.read_at && snapshot->depth >= DEPTH_STACKS &&
            *query->readings->failure)
            snapshot_warn(snapshot, "cannot read the GPUs: %s", query->readings->failure);
    }
}

/*
 * A command that cannot come back for the answer waits for it, at the look that examines the job.
 * Any other asks only once the history has this look, which may show that the job has moved.
 */
static void read_devices(struct watched *watched, enum depth depth, bool has_history)
{
    struct device_query *query = watched->settings.devices;
    duration patience = watched->settings.policy.patience;

    if (!query || depth < DEPTH_ROUTINE)
        return;

    bool waits = query->wait_limit && depth >= DEPTH_SURVEY;
    if ((waits || has_history) &&
        next_look_needs_devices(&watched->report.snapshot,
                                MIN(patience, query->patience ?: patience))) {
        device_query_start(query);
        if (waits) {
            supervisor_allow(watched->responder.supervisor,
                             query->wait_limit + SUPERVISOR_STEP_LIMIT);
            device_query_wait(query);
        }
    }
    if (waits || !has_history) {
        device_query_poll(query);
        take_devices(watched);
    }
}

void look(struct watched *watched, enum depth depth)
{
    struct snapshot *snapshot = &watched->report.snapshot;
    duration patience = watched->settings.policy.patience;

    snapshot->depth = choose_depth(watched, depth);
    look_begin(watched);
    advance_clock(&snapshot->history, watched->settings.interval);
    sample_begin_look(snapshot);
    VEC_EACH (process, &snapshot->processes)
        process->exit = OWN_EXIT_UNREAD;
    if (depth == DEPTH_COUNTERS)
        read_counters(watched);
    else
        read_waits(watched, depth == DEPTH_SPINS ? DEPTH_SURVEY : snapshot->depth);

    following_record(&watched->following, snapshot, &watched->job);
    proxy_record(snapshot, &watched->job);
    notes_update(&watched->settings.read.rules, snapshot);
    if (!watched->settings.once) {
        traffic_sample(snapshot);
        breakpoints_update(&watched->breakpoints, snapshot);
    }
    snapshot->history.suspended = is_suspended(watched);
    progress_files_read(&watched->files, snapshot, patience);
    read_devices(watched, depth, false);
    history_add(snapshot, patience);
    read_devices(watched, depth, true);
    watched->was_active = progress_measure(snapshot, patience).active;
    if (watched->following.follower)
        follow_turns(watched);
}
