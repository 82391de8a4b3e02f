#include "run/crash_reporter.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "judge/crash.h"
#include "os/stderr.h"
#include "sample/access.h"
#include "sample/tracer.h"
#include "sched/sched.h"

#define MAX_CRASHES 16 /* different ones, in a job's report */

struct coroner {
    const struct guard *guard;
    struct tracer *tracer;
    pthread_t thread;
    struct job job; /* the process in hand */
    struct watch *watch;
    struct actor actor;
    struct report earlier; /* only its findings and processes, whose stacks are the watch's */
};

static bool is_news(const struct coroner *coroner, const struct finding *finding)
{
    VEC_EACH (known, &coroner->earlier.findings) {
        if (known->fingerprint == finding->fingerprint)
            return false;
    }
    return true;
}

/* One report has all the crashes, so that a later one cannot overwrite the first. */
static void save_with_earlier(struct coroner *coroner, struct report *report)
{
    struct report *all = &coroner->earlier;
    struct report whole = *report;

    VEC_PUSH(&all->findings, report->findings.items[0]);
    VEC_PUSH(&all->snapshot.processes, report->snapshot.processes.items[0]);
    report->findings.count = report->snapshot.processes.count = 0;
    snapshot_sort(&all->snapshot);

    whole.findings = all->findings;
    whole.snapshot.processes = all->snapshot.processes;
    act_record(&coroner->actor, &whole);
    act_save(&coroner->actor, &whole);
}

static void investigate(struct coroner *coroner, const struct death *death)
{
    struct report *report = watch_report(coroner->watch);

    coroner->job.root = death->pid;
    job_set_root(&coroner->job, death->pid);
    watch_look_at_death(coroner->watch, death);
    crash_judge(report, death);

    /* A reader that saw end-of-file when the job died would miss the last words. */
    bool was_parked = notice_unpark();
    tracer_release(coroner->tracer, death);
    if (is_news(coroner, report->findings.items)) {
        act_say_findings(report);
        save_with_earlier(coroner, report);
        if (coroner->earlier.findings.count == MAX_CRASHES)
            notice_say("that makes %d different crashes; no more will be reported", MAX_CRASHES);
    }
    if (was_parked)
        notice_park();
}

static void *attend(void *argument)
{
    struct coroner *coroner = argument;
    struct guard_notes *notes = coroner->guard->notes;

    for (const struct death *death; (death = tracer_await_death(coroner->tracer));) {
        /* Once hangdog is ending the job, perhaps with SIGABRT, a death is no crash. */
        notes->reporting_crash = true;
        if (notes->status == GUARD_NO_STATUS && coroner->earlier.findings.count < MAX_CRASHES)
            investigate(coroner, death);
        else
            tracer_release(coroner->tracer, death);
        notes->reporting_crash = false;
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

struct coroner *coroner_start(const struct loop_plan *plan, const struct guard *guard,
                              const struct job *job, char **command)
{
    keep_threads_small();

    struct tracer *tracer = tracer_start(job->root);
    if (!tracer) {
        AUTO_FREE char *why =
            errno == EPERM ? access_explain_refusal(job->root) : alloc_string(strerror(errno));
        notice_say("cannot trace the job, so crashes will not be caught: %s", why);
        return NULL;
    }

    /*
     * A traced job needs its tracer even to stop, so a SIGSTOP to their group must miss the tracer.
     * A mere group of its own would change whether the job's counts as orphaned.
     */
    setsid();

    struct coroner *coroner = alloc_zeroed(1, sizeof *coroner);
    *coroner = (struct coroner){ .guard = guard, .tracer = tracer, .actor.settings = &plan->act };
    coroner->watch = watch_new(&coroner->job, &plan->watch);
    posting_identify(&watch_report(coroner->watch)->job);
    for (char **word = command; *word; word++)
        VEC_PUSH(&watch_report(coroner->watch)->job.command, alloc_string(*word));

    /* Only the watcher's end would let go of the job now. */
    if (pthread_create(&coroner->thread, NULL, attend, coroner) != 0)
        _exit(EXIT_FAILURE);
    return coroner;
}

struct tracer *coroner_tracer(const struct coroner *coroner)
{
    return coroner->tracer;
}

void coroner_finish(struct coroner *coroner)
{
    guard_promise(coroner->guard, WATCH_LOOK_LIMIT);
    tracer_stop_telling(coroner->tracer);
    pthread_join(coroner->thread, NULL);
}
