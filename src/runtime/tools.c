/* Standard commands, whose signal handlers only clean up, print progress or pass a signal on. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/command.h"

#define WRAPPERS "timeout|time|make|gmake|xargs|tini|tini-static|dumb-init|su|runuser|sudo|bwrap"
#define FILTERS                                                                                    \
    "sort|dd|split|csplit|tar|gzip|pigz|bzip2|xz|zstd|*gcc|*gcc-*|*g++|*g++-*|*gfortran*|collect2"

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
    char *const *word = line->words.items + line->first, *const *end =
                                                             line->words.items + line->words.count;
    duration kill_after = 0;

    for (; word < end && **word == '-'; word++) {
        const char *letter =
            (*word)[1] == '-' ? (*word) + 2 : (*word) + 1 + strspn(*word + 1, "fpv");
        const char *value = (*word)[1] == '-' ? strchr(*word, '=') : letter + (*letter != '\0');

        if (*letter != 'k' && *letter != 's')
            continue;
        if (!value || !*value)
            value = word + 1 < end ? *++word : "";
        if (*letter == 'k')
            kill_after = parse_length(value + (*value == '='));
    }

    duration length = line->first && word < end ? parse_length(*word) : -1;
    if (length > 0)
        command_set_limit(inspection, length);
    if (length > 0 && kill_after > 0)
        command_set_limit(inspection, length + kill_after);
    return length >= 0 && kill_after >= 0;
}

/*
 * make also polls its jobserver's pipe, but a token comes back only when a recipe ends, unless the
 * pipe is shared with a make outside the job. bubblewrap polls a signalfd for SIGCHLD, and an
 * eventfd on which its child gives the command's status.
 */
static bool may_await_children(const char *name, const struct wait *wait)
{
    return (wait->kind == WAIT_CHILD && wait->reach != REACH_HOLDERS) ||
           (text_matches(name, "make|gmake|bwrap") && wait->deadline == DEADLINE_NONE &&
            !wait_has_outside_holder(wait) &&
            (wait->kind == WAIT_POLL || wait->kind == WAIT_PIPE_READ));
}

static void classify(const struct inspection *inspection)
{
    AUTO(command_line_clear) struct command_line line = command_line_read(inspection);
    struct process *process = inspection->process;
    struct wait *wait = &process->threads.items->wait;

    if (!text_matches(line.name, WRAPPERS "|" FILTERS "|sleep"))
        return;
    process->caught_signals = 0;
    if (text_matches(line.name, WRAPPERS) && may_await_children(line.name, wait))
        runtime_await_children(inspection, wait);
    process->only_waits = text_matches(line.name, "sleep|timeout");

    /* busybox's makes a daemon of itself, and the command takes its place. */
    if (strcmp(line.name, "timeout") == 0) {
        process->has_timer = !read_timeout(inspection, &line);
        process->only_waits = !process->has_timer;
        process->limit.is_detached = wait->kind != WAIT_CHILD;
    }
}

const struct runtime tools_runtime = {
    .programs = WRAPPERS "|" FILTERS "|sleep|" MULTICALL_PROGRAMS,
    .classify = classify,
};
