/* The limit that timeout(1) puts on its command. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/command.h"

/* As timeout(1) reads it: a floating-point number, with s, m, h or d. Negative if it is neither. */
static duration parse_length(const char *text)
{
    static const char units[] = "smhd";
    static const duration lengths[] = { SECOND, MINUTE, HOUR, DAY };
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, *end) : units;

    if (end == text || !unit || (*end && end[1]) || isnan(number) || number < 0)
        return -1;
    return (duration)MIN(number * (double)lengths[unit - units], (double)DURATION_MAX);
}

/* False if its arguments are not understood. */
static bool read_timeout(const struct inspection *inspection, const struct command_line *line)
{
    static const struct option words[] = {
        { "kill-after", required_argument, NULL, 'k' }, { "signal", required_argument, NULL, 's' },
        { "foreground", no_argument, NULL, 'f' },       { "verbose", no_argument, NULL, 'v' },
        { "preserve-status", no_argument, NULL, 'p' },  { 0 },
    };
    command_option_vec options = { 0 };
    size_t operand = command_read_options(line, line->first, "+fk:ps:v", words, &options);
    bool is_understood = line->first && operand < line->words.count;
    duration kill_after = 0;

    VEC_EACH (option, &options) {
        is_understood &= option->code != '?';
        if (option->code == 'k')
            kill_after = parse_length(option->value);
    }
    VEC_FREE(&options);

    duration length = is_understood ? parse_length(line->words.items[operand]) : -1;
    if (length > 0)
        command_set_limit(inspection, length);
    if (length > 0 && kill_after > 0)
        command_set_limit(inspection, length + kill_after);
    return length >= 0 && kill_after >= 0;
}

static bool is_timeout(const struct inspection *inspection)
{
    return text_matches(inspection->process->program, "timeout");
}

static void classify(const struct inspection *inspection)
{
    AUTO(command_line_clear) struct command_line line = command_line_read(inspection);
    struct process *process = inspection->process;

    process->has_timer = !read_timeout(inspection, &line);

    /* busybox's makes a daemon of itself, and the command takes its place. */
    process->limit.is_detached = process->threads.items->wait.kind != WAIT_CHILD;
}

const struct runtime timeout_runtime = {
    .open = is_timeout,
    .classify = classify,
};
