/* hangdog show: print one saved report, or merge many. */
#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/sources.h"
#include "cli/value.h"
#include "render/overview.h"
#include "render/profile_text.h"
#include "render/redact.h"
#include "stack/symbolizer.h"

enum show_status {
    SHOWN_ALL,
    SHOWN_SOME,
    SHOWN_NONE,
};

struct showing {
    const struct options *options;
    struct symbolizer *symbolizer; /* NULL unless asked for */
    struct labels hosts;           /* those that have been redacted */
    struct digest digest;
    struct report first; /* a report that turns out to be alone is shown in full */
};

static bool shows_each(const struct options *options)
{
    return options->format == FORMAT_JSON || (options->format == FORMAT_TEXT && options->each);
}

static void print_report(const struct showing *showing, const struct report *report)
{
    const struct options *options = showing->options;

    if (showing->digest.reports > 1 && options->format == FORMAT_TEXT)
        putchar('\n');
    render_view(stdout, report, options->format,
                options->all_stacks ? text_view_in_full
                                    : text_view_choose(options->watch.act.is_verbose));

    /* The input may be a pipe that is still being fed. */
    fflush(stdout);
}

static void drop_private_lines(struct judgement *judgement)
{
    VEC_EACH (finding, &judgement->findings) {
        VEC_EACH (place, &finding->blame) {
            if (place->is_private && render_is_for_others())
                alloc_replace(&place->source, NULL);
        }
    }
}

static void take(struct report *report, void *context)
{
    struct showing *showing = context;

    if (!filter_apply(&showing->options->filter, report))
        return;
    if (showing->symbolizer)
        symbolizer_apply(showing->symbolizer, report);
    if (showing->options->redact)
        redact_report(report, &showing->hosts);
    drop_private_lines(&report->judgement);
    digest_add(&showing->digest, report);
    if (shows_each(showing->options)) {
        print_report(showing, report);
    } else if (showing->digest.reports == 1) {
        showing->first = *report;
        report_init(report);
    }
}

static void print_merged(struct showing *showing)
{
    const struct options *options = showing->options;
    struct digest *digest = &showing->digest;
    bool is_verbose = options->watch.act.is_verbose || options->all_stacks;

    digest_conclude(digest);
    if (options->format == FORMAT_JSON)
        return;
    if (options->format != FORMAT_TEXT) {
        render_digest(stdout, digest, options->format);
    } else if (digest_has_only_profiles(digest) && !options->each) {
        profile_text_print(stdout, digest, is_verbose);
    } else if (digest->reports == 1 && !options->each) {
        print_report(showing, &showing->first);
    } else if (!options->each) {
        overview_print(stdout, digest, is_verbose);
        if (!digest->many_runs) {
            putchar('\n');
            profile_text_print(stdout, digest, is_verbose);
        } else if (options->all_stacks) {
            overview_print_stacks(stdout, digest);
        }
    }
}

static bool are_known_kinds(const string_vec *kinds)
{
    VEC_EACH (kind, kinds) {
        if (names_find(&finding_kind_names, *kind) < 0) {
            AUTO_FREE char *known = value_list_names(&finding_kind_names, ~(1U << FINDING_UNKNOWN));

            diag_say("--kind '%s': expected %s", *kind, known);
            return false;
        }
    }
    return true;
}

static int show(const struct options *options)
{
    struct showing showing = { .options = options };
    struct sources sources = { &report_document, take, .context = &showing };

    privilege_forget_environment();
    if (!are_known_kinds(&options->filter.kinds))
        return SHOWN_NONE;
    digest_init(&showing.digest);
    showing.digest.wants_profile = options->format == FORMAT_SPEEDSCOPE;
    sources.catalog = showing.digest.catalog;
    if (options->symbolize || options->debug_dir || options->watch.read.debuginfod)
        showing.symbolizer = symbolizer_new(options->debug_dir, options->watch.read.debuginfod);
    sources_read(&sources, options->operands);

    if (showing.digest.reports > 0)
        print_merged(&showing);
    else if (sources.reports > 0)
        diag_say("none of the %zu reports passes the filters", sources.reports);

    symbolizer_free(showing.symbolizer);
    labels_clear(&showing.hosts);
    digest_clear(&showing.digest);
    report_clear(&showing.first);
    if (sources.reports == 0)
        return SHOWN_NONE;
    return sources.faults > 0 ? SHOWN_SOME : SHOWN_ALL;
}

static const struct option_use show_options[] = {
    { OPTION_FORMAT, .preset = "text" },
    { .id = OPTION_EACH },
    { .id = OPTION_VERBOSE },
    { .id = OPTION_ALL_STACKS },
    { .id = OPTION_SINCE },
    { .id = OPTION_UNTIL },
    { .id = OPTION_OF_USER },
    { .id = OPTION_OF_JOB },
    { .id = OPTION_OF_KIND },
    { .id = OPTION_REDACT },
    { .id = OPTION_SYMBOLIZE },
    { .id = OPTION_DEBUG_DIR },
    { .id = OPTION_DEBUGINFOD },
    { 0 },
};

const struct command show_command = {
    .name = "show",
    .operands = "REPORT|DIR|-...",
    .purpose = "Print a saved report, or merge many",
    .details = "A REPORT is a file of one report or many, and - is standard input.\n"
               "Exit status: 0 all read, 1 some input unreadable, 2 none readable or bad usage.\n",
    .failure_status = SHOWN_NONE,
    .options = show_options,
    .needs = PRIVILEGE_READ,
    .formats = FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_FOLDED) |
               FORMAT_BIT(FORMAT_HTML) | FORMAT_BIT(FORMAT_MARKDOWN) |
               FORMAT_BIT(FORMAT_SPEEDSCOPE),
    .run = show,
};
