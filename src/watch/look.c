#include "watch/look.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "judge/judge.h"
#include "os/proc.h"
#include "sample/exit_stop.h"
#include "sample/freezer.h"
#include "sample/sample.h"
#include "sched/proxy.h"
#include "wait/decode.h"
#include "worker/dispatch.h"

#define SURVEYS_PER_PATIENCE 8
#define PASS_LIMIT (WATCH_LOOK_LIMIT * 2 / 5) /* a look has two at most */
#define PASSING_WORK (50 * MILLISECOND)
#define CATALOG_LIMIT ((size_t)32 << 20)

struct watch {
    const struct job *job;
    struct watch_settings settings;
    struct report report;
    struct dispatch dispatch;
    struct progress progress;
    duration clocked_at; /* when progress.now was last advanced; 0 before the first look */
    duration surveyed_at;
    uint64_t confirmed; /* the outline of the findings that were last confirmed */
};

struct watch *watch_new(const struct job *job, const struct watch_settings *settings)
{
    struct watch *watch = alloc_zeroed(1, sizeof *watch);
    struct utsname system;

    watch->job = job;
    watch->settings = *settings;
    watch->dispatch = (struct dispatch){ .snapshot = &watch->report.snapshot,
                                         .job = job,
                                         .settings = { settings->stop, settings->tracer,
                                                       settings->lines, settings->debuginfod } };
    watch->progress.patience = settings->patience;
    report_init(&watch->report);
    watch->report.snapshot.version = alloc_string(PACKAGE_VERSION);
    watch->report.snapshot.host = alloc_string(uname(&system) == 0 ? system.nodename : "");
    return watch;
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    workers_clear(&watch->dispatch.workers);
    report_clear(&watch->report);
    free(watch);
}

struct report *watch_report(struct watch *watch)
{
    return &watch->report;
}

void watch_set_patience(struct watch *watch, duration patience)
{
    watch->settings.patience = watch->progress.patience = patience;
}

void watch_skip_lines(struct watch *watch)
{
    watch->dispatch.settings.lines = false;
}

struct watch_clock watch_clock(const struct watch *watch)
{
    const struct progress *progress = &watch->progress;

    return (struct watch_clock){ progress->now, progress->active_at, watch->clocked_at,
                                 progress->suspended };
}

void watch_resume(struct watch *watch, struct report *earlier, struct watch_clock clock)
{
    struct report *report = &watch->report, empty = *report;

    *report = *earlier;
    *earlier = empty;
    watch->progress.now = clock.now;
    watch->progress.active_at = clock.active_at;

    /* Nothing says when a suspension ended, so none of the gap is quiet time. */
    watch->clocked_at = clock.suspended ? duration_now() : clock.read_at;
}

/* From the file alone: asking a directory server could block. */
char *watch_name_user(uid_t uid)
{
    AUTO_FCLOSE FILE *users = fopen("/etc/passwd", "re");

    for (const struct passwd *user; users && (user = fgetpwent(users));) {
        if (user->pw_uid == uid)
            return alloc_string(user->pw_name);
    }
    return alloc_format("%u", uid);
}

static void identify_user(struct watch *watch)
{
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", watch->job->root);

    if (status)
        watch->report.snapshot.job.user = watch_name_user((uid_t)proc_number(status, "Uid:", 10));
}

/* If hangdog was suspended with the job, or starved with it, that time was not quiet time. */
static void advance_clock(struct watch *watch)
{
    duration now = duration_now();

    if (watch->clocked_at)
        watch->progress.now +=
            MAX(1, MIN(now - watch->clocked_at, 2 * watch->settings.interval + SECOND));
    watch->clocked_at = now;
}

/* Only something outside the job can continue the command itself, so it is waiting, not hung. */
static bool is_suspended(const struct watch *watch)
{
    const struct process *root = snapshot_process(&watch->report.snapshot, watch->job->root);
    const struct thread *thread = root ? process_thread(root, root->sample.live_tid) : NULL;

    if (!thread || thread->sample.state == 'R')
        return false;
    return thread->sample.state == 'T' || (!watch->progress.active && freezer_holds(root->pid));
}

/* A week of ever new stacks must not grow without bound. */
static void renew_catalog(struct snapshot *snapshot)
{
    struct catalog *old = snapshot->catalog;

    snapshot->catalog = catalog_new();
    VEC_EACH (process, &snapshot->processes) {
        process->runtime = catalog_string(snapshot->catalog, process->runtime);
        process->untranslated = catalog_string(snapshot->catalog, process->untranslated);
        VEC_EACH (thread, &process->threads)
            thread->stack = catalog_import(snapshot->catalog, thread->stack);
    }
    catalog_free(old);
}

static void take_sample(struct watch *watch, enum thoroughness thoroughness)
{
    struct report *report = &watch->report;

    advance_clock(watch);
    clock_gettime(CLOCK_REALTIME, &report->snapshot.time);
    sample_begin_look(&report->snapshot);
    sample_job(&report->snapshot, watch->job, thoroughness);
}

static void note_progress(struct watch *watch)
{
    proxy_set_waits(&watch->report.snapshot, watch->job);
    watch->progress.suspended = is_suspended(watch);
    progress_update(&watch->progress, &watch->report.snapshot);
}

/* What threads have used that are no longer there. */
static duration count_departed_cpu(const struct snapshot *snapshot)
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

static void read_counters(struct watch *watch)
{
    struct report *report = &watch->report;
    duration departed = count_departed_cpu(&report->snapshot);

    /* Between looks that are minutes apart, a thread can come, work and go. */
    take_sample(watch, READ_ALL);
    report->snapshot.lost_process |=
        count_departed_cpu(&report->snapshot) - departed > PASSING_WORK;
    THREAD_EACH (process, thread, &report->snapshot) {
        if (thread->wait.kind == WAIT_NONE)
            decode_outline(thread);
    }
    note_progress(watch);
    report->judgement.quiet_for = watch->progress.quiet_for;
    report->judgement.verdict = watch->progress.active ? VERDICT_WORKING : VERDICT_WAITING;
}

static enum thoroughness choose_thoroughness(const struct watch *watch, enum depth depth)
{
    if (watch->settings.once)
        return READ_ONCE;

    /* What could not be read is tried again at each survey. */
    if (depth == DEPTH_SURVEY && watch->report.snapshot.warnings.count == 0 &&
        watch->job->extent != JOB_FOREST)
        return READ_CHANGES;
    return depth == DEPTH_ROUTINE ? READ_CHANGES : READ_ALL;
}

static void make_pass(struct watch *watch, enum depth depth)
{
    struct report *report = &watch->report;

    take_sample(watch, choose_thoroughness(watch, depth));
    if (depth != DEPTH_ROUTINE) {
        watch->surveyed_at = watch->progress.now;
        string_vec_clear(&report->snapshot.warnings);
    }
    dispatch_pass(&watch->dispatch, depth, duration_now() + PASS_LIMIT);
    note_progress(watch);
    judge_report(report, &watch->progress, watch->job->root);
}

static enum depth choose_pass(const struct watch *watch, enum look_depth depth)
{
    duration since_survey = watch->progress.now + watch->settings.interval - watch->surveyed_at;

    if (depth == LOOK_STACKS)
        return DEPTH_STACKS;
    if (depth == LOOK_SURVEY || depth == LOOK_SPINS)
        return DEPTH_SURVEY;
    return watch->clocked_at && since_survey >= watch->settings.patience / SURVEYS_PER_PATIENCE
               ? DEPTH_SURVEY
               : DEPTH_ROUTINE;
}

/* Changes whenever the findings or their culprits do. */
static uint64_t outline_findings(const struct report *report)
{
    uint64_t hash = HASH_START;

    VEC_EACH (finding, &report->judgement.findings) {
        hash = hash_number(hash_number(hash, finding->fingerprint), finding->confidence);
        hash = hash_bytes(hash, finding->threads.items, finding->culprits * sizeof(pid_t));
    }
    return hash;
}

bool watch_look(struct watch *watch, enum look_depth depth)
{
    struct report *report = &watch->report;

    if (job_has_ended(watch->job))
        return false;
    if (!report->snapshot.job.user)
        identify_user(watch);
    if (depth == LOOK_COUNTERS) {
        read_counters(watch);
        return true;
    }
    if (catalog_size(report->snapshot.catalog) > CATALOG_LIMIT)
        renew_catalog(&report->snapshot);
    make_pass(watch, choose_pass(watch, depth));
    if (depth == LOOK_SPINS)
        return true;

    /* What was remembered is enough to suspect a job. To accuse it, everything is read afresh. */
    if (report->judgement.findings.count > 0 &&
        (depth == LOOK_SURVEY || outline_findings(report) != watch->confirmed))
        make_pass(watch, DEPTH_CONFIRM);
    watch->confirmed = outline_findings(report);
    return true;
}

void watch_look_at_death(struct watch *watch, const struct crashed_process *crashed)
{
    struct report *report = &watch->report;

    if (!report->snapshot.job.user)
        identify_user(watch);
    clock_gettime(CLOCK_REALTIME, &report->snapshot.time);
    string_vec_clear(&report->snapshot.warnings);
    sample_job(&report->snapshot, watch->job, READ_ALL);

    THREAD_EACH (process, thread, &report->snapshot) {
        /* What counts is the call that the thread was in, not that the tracer holds it. */
        if (thread->sample.state == 't')
            thread->sample.state = 'S';

        /* After a jump to address 0, a thread looks like one that has gone. */
        if (thread->sample.call.status == CALL_GONE && crashed_registers(crashed, thread->tid))
            thread->sample.call.status = CALL_FAULTED;
    }
    watch->dispatch.crashed = crashed;
    dispatch_pass(&watch->dispatch, DEPTH_STACKS, duration_now() + EXIT_STOP_LIMIT);
    watch->dispatch.crashed = NULL;
}
