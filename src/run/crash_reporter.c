#include "run/crash_reporter.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "act/notify.h"
#include "act/save.h"
#include "base/alloc.h"
#include "os/stderr.h"
#include "run/crash_look.h"
#include "sample/access.h"
#include "sample/tracer.h"

#define MAX_CRASHES 16 /* different ones, in a job's report */

struct crash_reporter {
    const struct supervisor *supervisor;
    struct tracer *tracer;
    pthread_t thread;
    struct watched *watched; /* the process being read */
    struct report earlier;   /* only its findings and processes, whose stacks are the watch's */
};

static bool is_new(const struct crash_reporter *reporter, const struct finding *finding)
{
    VEC_EACH (known, &reporter->earlier.judgement.findings) {
        if (known->fingerprint == finding->fingerprint)
            return false;
    }
    return true;
}

/* One report has all the crashes, so that a later one cannot overwrite the first. */
static void save_with_earlier(struct crash_reporter *reporter, struct report *report)
{
    struct report *all = &reporter->earlier;
    struct report whole = *report;

    VEC_PUSH(&all->judgement.findings, report->judgement.findings.items[0]);
    VEC_PUSH(&all->snapshot.processes, report->snapshot.processes.items[0]);
    report->judgement.findings.count = report->snapshot.processes.count = 0;
    snapshot_sort(&all->snapshot);

    whole.judgement.findings = all->judgement.findings;
    whole.snapshot.processes = all->snapshot.processes;
    save_look(&reporter->watched->responder, &whole);
    save_report(&reporter->watched->responder, &whole);
}

static void report_crash(struct crash_reporter *reporter, const struct crashed_process *crashed)
{
    struct watched *watched = reporter->watched;
    struct report *report = &watched->report;

    watched->job.root = crashed->pid;
    job_set_root(&watched->job, crashed->pid);
    watched_judge_event(watched, crash_look(watched, crashed));

    /* A reader that saw end-of-file when the job died would miss the last messages. */
    bool was_detached = stderr_reattach();
    tracer_release(reporter->tracer, crashed);
    if (is_new(reporter, report->judgement.findings.items)) {
        notify_user(&watched->responder, report);
        save_with_earlier(reporter, report);
        if (reporter->earlier.judgement.findings.count == MAX_CRASHES)
            stderr_say("that makes %d different crashes; no more will be reported", MAX_CRASHES);
    }
    if (was_detached)
        stderr_detach();
}

static void *serve_crashes(void *argument)
{
    struct crash_reporter *reporter = argument;
    struct supervisor_shared *shared = reporter->supervisor->shared;

    for (const struct crashed_process *crashed; (crashed = tracer_await_crash(reporter->tracer));) {
        /* Once hangdog is ending the job, perhaps with SIGABRT, a fatal signal is no crash. */
        shared->reporting_crash = true;
        if (shared->status == SUPERVISOR_NO_STATUS &&
            reporter->earlier.judgement.findings.count < MAX_CRASHES)
            report_crash(reporter, crashed);
        else
            tracer_release(reporter->tracer, crashed);
        shared->reporting_crash = false;
    }
    return NULL;
}

/* Each thread's arena and stack would count against the job's limit on address space. */
static void keep_threads_small(void)
{
    pthread_attr_t attributes;

    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)2 << 20);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

struct crash_reporter *crash_reporter_start(struct watched *watched,
                                            const struct supervisor *supervisor)
{
    keep_threads_small();

    struct tracer *tracer = tracer_start(watched->job.root);
    if (!tracer) {
        AUTO_FREE char *why = errno == EPERM ? access_explain_refusal(watched->job.root)
                                             : alloc_string(strerror(errno));
        stderr_say("cannot trace the job, so crashes will not be caught: %s", why);
        watched_free(watched);
        return NULL;
    }

    /*
     * A traced job needs its tracer even to stop, so a SIGSTOP to their group must miss the tracer.
     * A mere group of its own would change whether the job's counts as orphaned.
     */
    setsid();

    struct crash_reporter *reporter = alloc_zeroed(1, sizeof *reporter);
    *reporter = (struct crash_reporter){ supervisor, tracer, .watched = watched };
    watched->responder.settings.snapshots = NULL;

    /* Only the watcher's end would let go of the job now. */
    if (pthread_create(&reporter->thread, NULL, serve_crashes, reporter) != 0)
        _exit(EXIT_FAILURE);
    return reporter;
}

struct tracer *crash_reporter_tracer(const struct crash_reporter *reporter)
{
    return reporter->tracer;
}

void crash_reporter_finish(struct crash_reporter *reporter)
{
    supervisor_allow(reporter->supervisor, SUPERVISOR_STEP_LIMIT);
    tracer_stop_reporting(reporter->tracer);
    pthread_join(reporter->thread, NULL);
}
