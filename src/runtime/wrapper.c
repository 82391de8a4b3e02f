/* A `hangdog run` inside the job. Like timeout(1) it may end a step, and let the script go on. */
#include "base/alloc.h"
#include "runtime/command.h"

#define USUAL_PATIENCE (10 * MINUTE)
#define USUAL_INTERVAL (5 * SECOND)
#define LOOKS_TO_ACT 3
#define AFTER_RUN 2 /* the index of the word after "hangdog run" */

/* Those that bear on its limits. */
static const struct option words[] = {
    { "timeout", required_argument, NULL, 'T' },
    { "patience", required_argument, NULL, 'P' },
    { "interval", required_argument, NULL, 'I' },
    { "kill", optional_argument, NULL, 'K' },
    { 0 },
};

static duration parse_length(const char *text, duration otherwise)
{
    duration length;

    return duration_parse(text, &length) ? otherwise : length;
}

static bool is_wrapper(const struct inspection *inspection)
{
    VEC_EACH (proxy, &inspection->job->proxies) {
        if (proxy->pid == inspection->process->pid)
            return true;
    }
    return false;
}

static void classify(const struct inspection *inspection)
{
    AUTO(command_line_clear) struct command_line line = command_line_read(inspection);
    duration patience = USUAL_PATIENCE, interval = USUAL_INTERVAL;
    command_option_vec options = { 0 };
    bool kills = false;

    inspection->process->limit.due_at = 0;
    command_read_options(&line, AFTER_RUN, "+k:s:", words, &options);
    VEC_EACH (option, &options) {
        if (option->code == 'T' && parse_length(option->value, 0))
            command_set_limit(inspection, parse_length(option->value, 0));
        else if (option->code == 'P')
            patience = parse_length(option->value, patience);
        else if (option->code == 'I')
            interval = parse_length(option->value, interval);
        kills |= option->code == 'K';
    }
    VEC_FREE(&options);
    if (kills)
        inspection->process->limit.after_quiet = patience + LOOKS_TO_ACT * interval;
}

const struct runtime wrapper_runtime = {
    .programs = "hangdog*",
    .open = is_wrapper,
    .classify = classify,
};
