/* hangdog stacks: print each thread's state, wait and stack. */
#include "act/save.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/targets.h"
#include "render/line.h"
#include "render/overview.h"
#include "render/own_view.h"
#include "render/text.h"

enum stacks_status {
    STACKS_COMPLETE,
    STACKS_PARTIAL,
    STACKS_NOTHING,
};

struct stacks {
    const struct options *options;
    struct digest digest;
    bool printed, read_some, missed_some;
};

static void note_coverage(struct stacks *stacks, const struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        if (thread->state == THREAD_ZOMBIE)
            continue;
        stacks->read_some |= thread->stack || thread->gap != GAP_REFUSED;
        stacks->missed_some |= !thread->stack || !thread->stack->complete;
    }
}

static bool prints_each(const struct options *options)
{
    return options->format == FORMAT_JSON ||
           (options->format == FORMAT_TEXT && (options->count == 1 || options->each));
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

static enum depth until_count(struct watched *watched)
{
    struct stacks *stacks = watched->context;
    unsigned count = (unsigned)stacks->options->count;

    line_end_progress();
    if (watched->ended) {
        diag_say("process %d ended after %u of %u samples", watched->job.root, watched->looks,
                 count);
        stacks->missed_some |= watched->looks == 0;
    } else if (watched->looks > 0) {
        take(stacks, &watched->report);
    }

    bool is_done = watched->ended || watched->looks == count;
    if (watched->looks > 0 && is_done)
        save_report(&watched->responder, &watched->report);
    else if (watched->looks > 0)
        line_progress("sample %u of %u", watched->looks, count);
    return is_done ? DEPTH_NONE : DEPTH_STACKS;
}

static void print_profile(struct digest *digest, enum format format)
{
    digest_conclude(digest);
    if (format != FORMAT_TEXT) {
        render_digest(stdout, digest, format);
        return;
    }
    overview_print_shares(stdout, digest);
    overview_print_stacks(stdout, digest);
    VEC_EACH (warning, &digest->warnings.names)
        line_wrap(stdout, "warning: ", "%s", *warning);
}

static int sample(const struct supervisor *supervisor, void *context)
{
    struct targets *targets = context;
    const struct options *options = targets->options;
    struct stacks stacks = { .options = options };
    struct watch_settings settings = options->watch;
    const watched_vec *jobs = &targets->jobs;

    settings.policy.patience = DURATION_MAX;
    settings.once = options->count == 1;
    digest_init(&stacks.digest);
    stacks.digest.is_profile = true;
    if (!targets_start(targets, options->tree ? JOB_TREE : JOB_PROCESS, &settings, supervisor,
                       &stacks))
        stacks.missed_some = true;
    /* A tree could have hangdog in it, and so that worker too. */
    if (jobs->count > 0 && !options->tree)
        workers_prepare(&jobs->items[0]->dispatch.workers);
    loop_run(&(struct loop){ until_count, .interval = settings.interval }, jobs->items,
             jobs->count);
    if (stacks.digest.reports > 0)
        print_profile(&stacks.digest, options->format);
    digest_clear(&stacks.digest);
    if (!stacks.read_some)
        return STACKS_NOTHING;
    return stacks.missed_some ? STACKS_PARTIAL : STACKS_COMPLETE;
}

static int run(const struct options *options)
{
    return targets_supervise(options, sample, STACKS_NOTHING);
}

static const struct option_use uses[] = {
    { OPTION_COUNT, .preset = "1" },
    { OPTION_INTERVAL, "0.25s", "time between samples" },
    { OPTION_EACH, .help = "print every sample, instead of a profile of them all" },
    { .id = OPTION_TREE },
    { .id = OPTION_OWN },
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
    .operands = "PID...",
    .purpose = "Print each thread's state, wait and stack",
    .details = "Exit status: 0 complete, 1 partial, 2 nothing read or bad usage.\n",
    .failure_status = STACKS_NOTHING,
    .options = uses,
    .needs = PRIVILEGE_WATCH,
    .formats = FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_FOLDED) |
               FORMAT_BIT(FORMAT_HTML),
    .run = run,
};
