/* hangdog stacks: print each thread's state, wait and stack, or a profile of them. */
#include "act/save.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/job_option.h"
#include "cli/profiling.h"
#include "os/supervised.h"
#include "render/digest.h"
#include "render/line.h"
#include "render/own_view.h"
#include "render/profile_text.h"
#include "render/text.h"

struct stacks {
    const struct options *options;
    struct digest digest;
    bool printed, read_some, missed_some;
};

static void note_coverage(struct stacks *stacks, const struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        if (thread->state == THREAD_ZOMBIE || thread->gap == GAP_KERNEL)
            continue;
        stacks->read_some |= thread->stack || thread->gap != GAP_REFUSED;
        stacks->missed_some |= !thread->stack || !thread->stack->complete;
    }
}

static bool is_once(const struct options *options)
{
    return options->count == 1 && (options->given[OPTION_COUNT] || !options->length);
}

static bool prints_each(const struct options *options)
{
    return options->format == FORMAT_JSON ||
           (options->format == FORMAT_TEXT && (is_once(options) || options->each));
}

static void show(struct stacks *stacks, const struct report *report)
{
    const struct options *options = stacks->options;

    if (prints_each(options)) {
        if (stacks->printed && options->format == FORMAT_TEXT)
            putchar('\n');
        stacks->printed = true;
        render_view(stdout, report, options->format,
                    options->own ? text_view_own_stacks : text_view_stacks);
        fflush(stdout);
    } else {
        digest_add(&stacks->digest, report);
    }
}

static void take(struct stacks *stacks, const struct report *report)
{
    note_coverage(stacks, &report->snapshot);
    if (stacks->options->own) {
        AUTO(own_view_clear) struct report view = own_view(report);
        show(stacks, &view);
    } else {
        show(stacks, report);
    }
}

/* 0 if only --duration limits them. */
static unsigned count_samples(const struct options *options)
{
    return options->given[OPTION_COUNT] || !options->length ? (unsigned)options->count : 0;
}

static bool has_enough(const struct options *options, unsigned samples, duration first_at)
{
    return samples == count_samples(options) ||
           (options->length &&
            duration_now() - first_at + options->watch.interval >= options->length);
}

static enum coverage conclude(struct stacks *stacks)
{
    digest_conclude(&stacks->digest);
    if (stacks->digest.reports > 0 && stacks->options->format == FORMAT_TEXT)
        profile_text_print(stdout, &stacks->digest, stacks->options->watch.act.is_verbose);
    else if (stacks->digest.reports > 0)
        render_digest(stdout, &stacks->digest, stacks->options->format);
    digest_clear(&stacks->digest);
    return !stacks->read_some    ? COVERAGE_NOTHING
           : stacks->missed_some ? COVERAGE_PARTIAL
                                 : COVERAGE_COMPLETE;
}

static enum depth until_count(struct watched *watched)
{
    struct stacks *stacks = watched->context;
    const struct options *options = stacks->options;
    unsigned count = count_samples(options);

    line_end_progress();
    if (watched->ended) {
        if (count)
            diag_say("process %d ended after %u of %u samples", watched->job.root, watched->looks,
                     count);
        stacks->missed_some |= watched->looks == 0;
    } else if (watched->looks > 0) {
        take(stacks, &watched->report);
    }

    bool is_done = watched->ended || (watched->looks > 0 &&
                                      has_enough(options, watched->looks, watched->first_look_at));
    if (watched->looks > 0 && is_done)
        save_report(&watched->responder, &watched->report);
    else if (watched->looks > 0 && count)
        line_progress("sample %u of %u", watched->looks, count);
    return is_done ? DEPTH_NONE : DEPTH_STACKS;
}

/* Each sample is a whole look, with all that a report has. */
static enum coverage look_at_jobs(struct stacks *stacks, const watched_vec *jobs)
{
    const struct options *options = stacks->options;

    /* A tree could have hangdog in it, and so that worker too. */
    if (jobs->count > 0 && !options->tree)
        workers_prepare(&jobs->items[0]->dispatch.workers);
    digest_init(&stacks->digest);
    stacks->digest.is_profile = true;
    loop_run(&(struct loop){ until_count, .interval = options->watch.interval }, jobs->items,
             jobs->count);
    return conclude(stacks);
}

static int sample(const struct supervisor *supervisor, void *context)
{
    struct targets *targets = context;
    const struct options *options = targets->options;
    struct stacks stacks = { .options = options };
    struct watch_settings settings = options->watch;

    settings.policy.patience = DURATION_MAX;
    settings.once = is_once(options);

    bool has_all = targets_start(targets, options->tree ? JOB_TREE : JOB_PROCESS, &settings,
                                 supervisor, &stacks);
    enum coverage coverage = settings.once || prints_each(options)
                                 ? look_at_jobs(&stacks, &targets->jobs)
                                 : profiling_run(options, &targets->jobs);
    return (int)MAX(coverage, has_all ? COVERAGE_COMPLETE : COVERAGE_PARTIAL);
}

static int sample_jobs(const struct options *options)
{
    AUTO(survey_clear) struct survey survey = { 0 };
    struct stacks stacks = { .options = options };

    if (!job_option_begin(&survey, options, JOB_OPTION_FOR_STACKS))
        return COVERAGE_NOTHING;
    stacks.digest = (struct digest){ catalog_share(survey.catalog), .is_profile = true };

    duration first_at = duration_now();
    for (unsigned samples = 1;; samples++) {
        AUTO(gather_clear) struct gathering gathering = { .rules = &options->rulebook.rules };
        duration due = duration_now() + options->watch.interval;

        survey_look(&survey, &gathering);

        bool is_done =
            gathering.jobs.count == 0 || ferror(stdout) || has_enough(options, samples, first_at);
        VEC_EACH (job, &gathering.jobs) {
            gather_judge(job, DURATION_MAX, 0);
            take(&stacks, &job->whole);
            if (is_done)
                job_option_save(options, &job->whole);
        }
        if (is_done)
            break;

        struct timespec pause = duration_to_timespec(due - duration_now());
        nanosleep(&pause, NULL);
    }
    stacks.missed_some |= survey.is_incomplete;
    return (int)conclude(&stacks);
}

/* After `--`, numbers are still process ids. A program of such a name can be given as ./4100. */
static bool is_command(char *const *operands)
{
    return strcmp(operands[-1], "--") == 0 &&
           operands[0][strspn(operands[0], "0123456789,+- \t\r\n")] != '\0';
}

static int run(const struct options *options)
{
    if (options->given[OPTION_JOB])
        return sample_jobs(options);
    if (!is_command(options->operands)) {
        if (!is_once(options) && !prints_each(options))
            supervised_hold_interrupt();
        return targets_supervise(options, sample, COVERAGE_NOTHING);
    }
    if (options->each) {
        diag_say("--each takes a process id; for a command there is only its profile");
        return COVERAGE_NOTHING;
    }
    return profiling_run_command(options);
}

static const struct option_use uses[] = {
    { .id = OPTION_JOB },
    { OPTION_COUNT, .preset = "1" },
    { .id = OPTION_DURATION },
    { OPTION_INTERVAL, "0.25s", "time between samples; 10ms for a profile without --count" },
    { OPTION_EACH, .help = "print every sample, instead of a profile of them all" },
    { OPTION_VERBOSE, .help = "print every line, thread and stack of a profile" },
    { .id = OPTION_TREE },
    { .id = OPTION_OWN },
    { .id = OPTION_LOCALS },
    { .id = OPTION_NO_LINES },
    { .id = OPTION_DEBUGINFOD },
    { OPTION_FORMAT, .preset = "text" },
    { OPTION_REPORT, .help = "also write the last sample to this file or directory, as JSON" },
    { .id = OPTION_RULES },
    { OPTION_STOP, .preset = "safe" },
    { 0 },
};

const struct command stacks_command = {
    .name = "stacks",
    .operands = "PID... | --job ID | -- COMMAND [ARG]...",
    .purpose = "Print each thread's state, wait and stack, or a profile of them",
    .details = "Exit status: 0 complete, 1 partial, 2 nothing read or bad usage. With a\n"
               "COMMAND it is that of `hangdog run`.\n",
    .failure_status = COVERAGE_NOTHING,
    .options = uses,
    .needs = PRIVILEGE_WATCH,
    .formats = FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_FOLDED) |
               FORMAT_BIT(FORMAT_HTML) | FORMAT_BIT(FORMAT_SPEEDSCOPE),
    .run = run,
};
