#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "report/input.h"
#include "report/render.h"
#include "stack/symbolizer.h"

enum status {
    STATUS_ALL_SHOWN,
    STATUS_SOME_SHOWN,
    STATUS_NONE_SHOWN,
};

struct showing {
    enum format format;
    bool all_stacks;
    struct symbolizer *symbolizer; /* NULL unless asked for */
    size_t shown, faults;
};

static void show_report(struct showing *showing, const struct report *report)
{
    if (showing->shown++ > 0 && showing->format == FORMAT_TEXT)
        putchar('\n');
    (showing->all_stacks ? render_in_full : render_report)(stdout, report, showing->format);

    /* The input may be a pipe that is still being fed. */
    fflush(stdout);
}

static void show_stream(struct showing *showing, FILE *file, const char *name)
{
    AUTO(input_clear) struct input input = { .file = file };
    size_t found_before = showing->shown + showing->faults;
    struct report report;
    enum input_result result;

    while (!ferror(stdout) && (result = input_next(&input, &report)) != INPUT_END) {
        if (result == INPUT_REPORT) {
            if (showing->symbolizer)
                symbolizer_apply(showing->symbolizer, &report);
            show_report(showing, &report);
            report_clear(&report);
        } else {
            diag_say("%s:%zu: %s", name, input.line, input.fault);
            showing->faults++;
        }
    }
    if (showing->shown + showing->faults == found_before) {
        diag_say("%s: no report in it", name);
        showing->faults++;
    }
}

static void show_path(struct showing *showing, const char *path)
{
    if (strcmp(path, "-") == 0) {
        show_stream(showing, stdin, "standard input");
        return;
    }

    AUTO_FCLOSE FILE *file = fopen(path, "re");
    if (file) {
        show_stream(showing, file, path);
    } else {
        diag_say("%s: cannot open: %s", path, strerror(errno));
        showing->faults++;
    }
}

static int show(const struct options *options)
{
    struct showing showing = { .format = options->format, .all_stacks = options->all_stacks };

    privilege_forget_environment();
    if (options->symbolize || options->debug_dir || options->watch.debuginfod)
        showing.symbolizer = symbolizer_new(options->debug_dir, options->watch.debuginfod);
    for (size_t i = 0; i < options->operand_count && !ferror(stdout); i++)
        show_path(&showing, options->operands[i]);
    symbolizer_free(showing.symbolizer);
    if (showing.shown == 0)
        return STATUS_NONE_SHOWN;
    return showing.faults > 0 ? STATUS_SOME_SHOWN : STATUS_ALL_SHOWN;
}

static const struct option_use show_options[] = {
    { .id = OPTION_ALL_STACKS },
    { .id = OPTION_SYMBOLIZE },
    { .id = OPTION_DEBUG_DIR },
    { .id = OPTION_DEBUGINFOD },
    { .id = OPTION_FORMAT, .preset = "text" },
    { 0 },
};

const struct command show_command = {
    .name = "show",
    .operands = "REPORT...",
    .purpose = "Print saved reports",
    .details = "A REPORT is a file of one report or many, or - for standard input.\n"
               "Exit status: 0 all shown, 1 some input unreadable, 2 none readable or bad usage.",
    .failure_status = STATUS_NONE_SHOWN,
    .options = show_options,
    .formats = FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON),
    .needs = PRIVILEGE_READ,
    .run = show,
};
