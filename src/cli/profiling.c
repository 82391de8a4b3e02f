#include "cli/profiling.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "act/save.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "base/secret.h"
#include "os/descriptors.h"
#include "os/privilege.h"
#include "os/proc.h"
#include "os/stderr.h"
#include "render/line.h"
#include "render/own_view.h"
#include "render/profile_text.h"
#include "run/parent.h"
#include "run/reaper.h"
#include "sampler/sampler.h"

#define USUAL_INTERVAL (10 * MILLISECOND)
#define LATENCY (250 * MILLISECOND)
#define COUNTED_ALOUD (50 * MILLISECOND) /* rounds that are so far apart are shown one by one */
#define NOTABLY_MISSED 5                 /* one round in so many */

struct claim {
    pid_t pid;
    const struct watched *job;
};

struct profiling {
    const struct options *options;
    const watched_vec *jobs;
    VEC(struct sampler *) samplers; /* one for each job; NULL once it is done */
    struct report report;           /* of them all */
    VEC(struct claim) claims;       /* sorted */
    bool read_some, missed_some;
};

static struct sampler_settings choose_settings(const struct options *options)
{
    bool is_counted = options->given[OPTION_COUNT];
    duration interval =
        is_counted || options->given[OPTION_INTERVAL] ? options->watch.interval : USUAL_INTERVAL;

    return (struct sampler_settings){
        .interval = interval,
        .latency = interval >= COUNTED_ALOUD ? MIN(interval, LATENCY) : LATENCY,
        .rounds = is_counted ? (uint64_t)options->count : 0,
        .length = options->length,
        .read = options->watch.read,
    };
}

static void start(struct profiling *profiling)
{
    struct sampler_settings settings = choose_settings(profiling->options);
    struct snapshot *snapshot = &profiling->report.snapshot;

    report_init(&profiling->report);
    watched_describe_host(snapshot);
    clock_gettime(CLOCK_REALTIME, &snapshot->time);
    profiling->report.profile.interval = settings.interval;
    VEC_EACH (job, profiling->jobs) {
        catalog_free((*job)->report.snapshot.catalog);
        (*job)->report.snapshot.catalog = catalog_share(snapshot->catalog);
        (*job)->report.profile.interval = settings.interval;
        VEC_PUSH(&profiling->samplers, sampler_start(&(*job)->job, &settings, snapshot));
    }
}

/* The trees that are asked for may overlap. A process counts for the first that has sampled it. */
static bool counts_for(struct profiling *profiling, const struct watched *job, pid_t pid)
{
    const struct claim claim = { pid, job };

    return profiling->jobs->count == 1 ||
           VEC_FIND_OR_INSERT(&profiling->claims, claim, proc_compare_pids)->job == job;
}

static void take_sample(struct profiling *profiling, struct watched *job,
                        const struct sample *sample)
{
    const struct posture *posture = &sample->posture;

    profiling->read_some |= posture->stack || posture->gap != GAP_REFUSED;
    profiling->missed_some |=
        posture->stack ? !posture->stack->complete : posture->gap != GAP_KERNEL;
    if (counts_for(profiling, job, sample->thread.pid))
        profile_add(&profiling->report.profile, sample);
    if (profiling->options->watch.act.report)
        profile_add(&job->report.profile, sample);
}

/* False once it is done. */
static bool take_samples(struct profiling *profiling, struct watched *job, struct sampler *sampler)
{
    struct profile *all = &profiling->report.profile, *own = &job->report.profile;

    for (struct sample sample; sampler_next(sampler, &sample);)
        take_sample(profiling, job, &sample);
    sampler_describe(sampler, own);
    all->rounds = MAX(all->rounds, own->rounds);
    all->length = MAX(all->length, own->length);
    profiling->missed_some |= sampler_is_partial(sampler);
    return !sampler_is_done(sampler);
}

static void warn_of_missed(struct report *report)
{
    uint64_t missed = profile_count_missed(&report->profile);

    if (missed * NOTABLY_MISSED > missed + report->profile.rounds && missed >= 100)
        snapshot_warn(
            &report->snapshot,
            "%ju of %ju samples were not taken, as hangdog was reading files or got no CPU; "
            "the shares are those of the others",
            (uintmax_t)missed, (uintmax_t)(missed + report->profile.rounds));
}

/* `end` is a descriptor that is readable once the jobs have ended, or -1. */
static void collect(struct profiling *profiling, const struct supervisor *supervisor, int end)
{
    const struct options *options = profiling->options;
    size_t count = profiling->samplers.count, left = count;
    AUTO_FREE struct pollfd *events = alloc_zeroed(count + 1, sizeof *events);
    uint64_t shown = 0;

    for (size_t i = 0; i < count; i++)
        events[i] = (struct pollfd){ sampler_fd(profiling->samplers.items[i]), POLLIN, 0 };
    events[count] = (struct pollfd){ end, POLLIN, 0 };
    while (left > 0) {
        supervisor_allow(supervisor, SUPERVISOR_STEP_LIMIT);
        poll(events, count + 1, SECOND / MILLISECOND);
        for (size_t i = 0; i < count; i++) {
            struct sampler **sampler = &profiling->samplers.items[i];

            if (*sampler && (end < 0 ? supervisor->shared->interrupted : events[count].revents))
                sampler_finish(*sampler);
            if (!*sampler || (!events[i].revents && !sampler_is_done(*sampler)) ||
                take_samples(profiling, profiling->jobs->items[i], *sampler))
                continue;
            sampler_free(TAKE(*sampler));
            events[i].fd = -1;
            left--;
        }
        if (events[count].revents)
            events[count].fd = -1;
        if (end < 0 && options->given[OPTION_COUNT] && shown != profiling->report.profile.rounds)
            line_progress("sample %ju of %d", (uintmax_t)(shown = profiling->report.profile.rounds),
                          options->count);
    }
    line_end_progress();
    warn_of_missed(&profiling->report);
    VEC_FREE(&profiling->samplers);
    VEC_FREE(&profiling->claims);
}

static void print_report(const struct report *report, const struct options *options)
{
    if (options->format == FORMAT_JSON) {
        render_report(stdout, report, FORMAT_JSON);
        return;
    }

    AUTO(digest_clear)
    struct digest digest = { .catalog = catalog_share(report->snapshot.catalog) };
    digest_add(&digest, report);
    digest_conclude(&digest);
    if (options->format == FORMAT_TEXT)
        profile_text_print(stdout, &digest, options->watch.act.is_verbose);
    else
        render_digest(stdout, &digest, options->format);
}

static void print(struct profiling *profiling)
{
    struct report *report = &profiling->report;

    /* That has only the user's lines as it is, and needs the other frames to name their calls. */
    bool is_one_screen =
        profiling->options->format == FORMAT_TEXT && !profiling->options->watch.act.is_verbose;

    if (report->profile.tracks.count == 0) {
        VEC_EACH (warning, &report->snapshot.warnings)
            diag_say("%s", *warning);
    } else if (profiling->options->own && !is_one_screen) {
        AUTO(own_view_clear) struct report view = own_view(report);
        print_report(&view, profiling->options);
    } else {
        print_report(report, profiling->options);
    }
    fflush(stdout);
}

enum coverage profiling_run(const struct options *options, const watched_vec *jobs)
{
    struct profiling profiling = { options, jobs, .read_some = false };

    if (jobs->count == 0)
        return COVERAGE_NOTHING;
    start(&profiling);
    collect(&profiling, jobs->items[0]->responder.supervisor, -1);
    VEC_EACH (job, jobs) {
        uint64_t rounds = (*job)->report.profile.rounds;

        if (options->given[OPTION_COUNT] && rounds < (uint64_t)options->count &&
            job_has_ended(&(*job)->job))
            diag_say("process %d ended after %ju of %d samples", (*job)->job.root,
                     (uintmax_t)rounds, options->count);
        if (options->watch.act.report && (loop_look(*job, DEPTH_STACKS) || rounds > 0)) {
            warn_of_missed(&(*job)->report);
            save_report(&(*job)->responder, &(*job)->report);
        }
    }
    print(&profiling);
    report_clear(&profiling.report);
    return !profiling.read_some    ? COVERAGE_NOTHING
           : profiling.missed_some ? COVERAGE_PARTIAL
                                   : COVERAGE_COMPLETE;
}

static void name_command(struct report *report, char **words)
{
    for (char **word = words; *word; word++)
        VEC_PUSH(&report->snapshot.job.command, alloc_string(*word));
    secret_mask_arguments(&report->snapshot.job.command);
}

/* Only text can follow the command's own output. For any other format, that goes with its errors.
 */
static void watch_command(struct launch *launch, const struct supervisor *supervisor,
                          int parent_link, const void *context)
{
    const struct options *options = context;
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    struct job job = { 0 };

    if (options->format != FORMAT_TEXT)
        dup2(STDERR_FILENO, STDOUT_FILENO);

    int link = reaper_start(launch, getppid(), parent_link, &job);
    if (link < 0 || !privilege_limit(PRIVILEGE_WATCH |
                                     respond_needs(&options->watch.act, &options->watch.policy)))
        _exit(EXEC_FAILED);
    descriptors_release((int[]){ link, supervisor->timer, output }, 3);
    supervisor_prepare_watcher();

    struct watched *watched = watched_new(job, &options->watch, supervisor);
    struct profiling profiling = { options, &(watched_vec){ &watched, 1, 1 }, .read_some = false };
    supervisor->shared->acting = supervisor->shared->owes_output = true;
    start(&profiling);
    name_command(&profiling.report, launch->argv);
    collect(&profiling, supervisor, link);

    /* The profile comes last, even if a limit ended the sampling long before. */
    do
        supervisor_allow(supervisor, SUPERVISOR_STEP_LIMIT);
    while (poll(&(struct pollfd){ link, POLLIN, 0 }, 1, SUPERVISOR_STEP_LIMIT / 2 / MILLISECOND) <=
           0);
    dup2(output, STDOUT_FILENO);
    descriptors_make_blocking(STDOUT_FILENO);
    stderr_reattach();
    save_report(&watched->responder, &profiling.report);
    supervisor_allow(supervisor, DAY); /* a pager may take its time */
    if (profiling.report.profile.tracks.count == 0 && profiling.report.snapshot.warnings.count == 0)
        diag_say("the command ended before it could be sampled");
    print(&profiling);
    if (ferror(stdout))
        diag_say("cannot write the profile: %s", strerror(errno));
    reaper_dismiss(link);
    _exit(EXIT_SUCCESS);
}

int profiling_run_command(const struct options *options)
{
    return parent_run(&(struct launch){ .argv = options->operands }, watch_command, options);
}
