/* A `hangdog run` inside the job. Like timeout(1) it may end a step, and let the script go on. */
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/command.h"

#define USUAL_PATIENCE (10 * MINUTE)
#define USUAL_INTERVAL (5 * SECOND)
#define LOOKS_TO_ACT 3

/* The value of the option's last use, "" if it has none, or NULL if it is not used. */
static const char *find_option(const string_vec *words, const char *name)
{
    const char *value = NULL;

    for (size_t i = 0; i < words->count && strcmp(words->items[i], "--") != 0; i++) {
        const char *word = words->items[i];

        if (strcmp(word, name) == 0)
            value = i + 1 < words->count ? words->items[i + 1] : "";
        else if (text_starts_with(word, name) && word[strlen(name)] == '=')
            value = word + strlen(name) + 1;
    }
    return value;
}

static duration find_length(const string_vec *words, const char *name, duration usual)
{
    const char *text = find_option(words, name);
    duration length;

    return text && !duration_parse(text, &length) ? length : usual;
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
    duration timeout = find_length(&line.words, "--timeout", 0);

    inspection->process->limit.due_at = 0;
    if (timeout)
        command_set_limit(inspection, timeout);

    if (find_option(&line.words, "--kill"))
        inspection->process->limit.after_quiet =
            find_length(&line.words, "--patience", USUAL_PATIENCE) +
            LOOKS_TO_ACT * find_length(&line.words, "--interval", USUAL_INTERVAL);
}

const struct runtime wrapper_runtime = {
    .programs = "hangdog*",
    .open = is_wrapper,
    .classify = classify,
};
