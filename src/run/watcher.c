#include "run/watcher.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "act/recovery.h"
#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/privilege.h"
#include "os/write.h"
#include "run/crash_reporter.h"
#include "run/reaper.h"
#include "run/termination.h"
#include "watch/request.h"
#include "worker/environment.h"

/* The watcher has the environment that the job began with, which the job may since have cleared. */
static struct job_overrides read_overrides(const struct watched *watched)
{
    struct job_overrides overrides = { 0 };
    AUTO_CLOSE int own = open("/proc/self/environ", O_RDONLY | O_CLOEXEC);

    if (watched->looks > 0)
        overrides = environment_read_overrides(&watched->job, NULL, NULL);
    environment_parse(&overrides, own, NULL);
    return overrides;
}

/* Reading them takes a worker, so it is done only at the start and when they could matter. */
static void heed_overrides(struct watched *watched)
{
    struct report *report = &watched->report;

    /* They do not lift --timeout. */
    watched->responder.opt_out = NULL;
    if (report->snapshot.event.kind == EVENT_TIMEOUT ||
        (watched->looks > 0 && report->judgement.findings.count == 0))
        return;

    struct job_overrides overrides = read_overrides(watched);
    duration patience = watched->settings.policy.patience;

    watched->responder.opt_out = job_overrides_exemption(&overrides);
    watched->responder.wish = overrides.finish;
    environment_warn(&report->snapshot, &overrides);
    VEC_EACH (policy, &watched->policies)
        policy_heed_patience(policy, overrides.patience);
    policy_heed_patience(&watched->settings.policy, overrides.patience);
    if (watched->looks > 0 && watched->settings.policy.patience > patience)
        watched_judge(watched);
}

static enum depth until_the_end(struct watched *watched)
{
    bool has_looked = watched->looks > 0 && !watched->ended;

    if (watched_heeds_overrides(watched) && !watched->ended)
        heed_overrides(watched);
    if (!has_looked)
        return DEPTH_ROUTINE;
    if (watched_respond(watched) == RESPONSE_ENDED)
        return DEPTH_NONE;
    termination_prepare(watched->context, watched);
    return DEPTH_ROUTINE;
}

static void on_sigterm(struct watched *watched, pid_t sender)
{
    termination_report(watched->context, watched, sender);
}

/* A job that fails, or that was asked to end, may have been stuck to the last. */
static void note_success(struct watched *watched, int link)
{
    struct supervisor_shared *shared = watched->responder.supervisor->shared;

    if (!recovery_is_awaited(&watched->responder) || !reaper_has_seen_success(link) ||
        shared->interrupted || shared->status != SUPERVISOR_NO_STATUS)
        return;
    shared->acting = true;
    recovery_finish(&watched->responder, &watched->report);
    shared->acting = false;
}

static struct watched *watch(struct job job, const struct watch_settings *settings,
                             const struct supervisor *supervisor, char **command)
{
    struct watched *watched = watched_new(job, settings, supervisor);
    struct job_identity *identity = &watched->report.snapshot.job;

    sched_identify(identity);
    for (char **word = command; *word; word++)
        VEC_PUSH(&identity->command, alloc_string(*word));
    secret_mask_arguments(&identity->command);
    return watched;
}

/* hang.json becomes hang.2.json. A directory gives each report a name of its own anyway. */
static const char *name_report_of_try(const char *path, int earlier_tries)
{
    struct stat status;

    if (!path || earlier_tries == 0 || write_is_stream(path) || text_ends_with(path, "/") ||
        (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return path;

    int stem = (int)(strlen(path) - (text_ends_with(path, ".json") ? strlen(".json") : 0));
    return alloc_format("%.*s.%u%s", stem, path, (unsigned)earlier_tries + 1, path + stem);
}

void watcher_run(struct launch *launch, const struct supervisor *supervisor, int reaper_link,
                 const void *context)
{
    struct watch_settings settings = *(const struct watch_settings *)context;
    struct job job = { 0 };
    int start_pipe[2] = { -1, -1 }; /* holds the job until it is traced */

    if (launch->catch_crashes && pipe2(start_pipe, O_CLOEXEC) == 0)
        launch->start_pipe = start_pipe;

    unsigned needs = PRIVILEGE_WATCH | (settings.timeout ? PRIVILEGE_KILL : 0U);
    VEC_EACH (policy, settings.policies)
        needs |= respond_needs(&settings.act, policy);

    int link = reaper_start(launch, getppid(), reaper_link, &job);
    if (link < 0 || !privilege_limit(needs))
        _exit(EXEC_FAILED);
    descriptors_release((int[]){ link, supervisor->timer, start_pipe[1] }, 3);
    supervisor_prepare_watcher();
    settings.act.report = name_report_of_try(settings.act.report, launch->earlier_tries);

    struct crash_reporter *reporter =
        launch->catch_crashes ? crash_reporter_start(watch((struct job){ .root = job.root },
                                                           &settings, NULL, launch->argv),
                                                     supervisor)
                              : NULL;
    if (reporter)
        settings.read.tracer = crash_reporter_tracer(reporter);
    alloc_cleanup_fd(&start_pipe[1]);
    watch_settings_follow_turns(&settings);

    struct device_query devices = { 0 };
    settings.devices = &devices;

    struct control control = { 0 };
    struct termination termination = { 0 };
    struct watched *watched = watch(job, &settings, supervisor, launch->argv);
    watched->context = &termination;
    watched_set_policies(watched, *settings.policies);
    if (settings.policy.section) {
        watched->responder.control = &control;
        watched->responder.owner = geteuid();
    }
    request_loop((struct loop){ until_the_end, settings.interval, .waits_first = true }, watched,
                 link, on_sigterm);
    following_clear(&watched->following);
    note_success(watched, link);
    if (reporter)
        crash_reporter_finish(reporter);
    reaper_dismiss(link);
    _exit(EXIT_SUCCESS);
}
