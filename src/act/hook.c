#include "act/hook.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/report.h"
#include "os/stderr.h"
#include "os/subprocess.h"

#define HOOK_LIMIT (60 * SECOND)
#define MOST_TEXT 1000 /* bytes: the kernel starts no program that has a very long variable */

/* What is not known is empty, so that nothing is inherited from an outer hangdog. */
static void set(string_vec *variables, const char *name, const char *value)
{
    VEC_PUSH(variables, alloc_format("HANGDOG_%s=%s", name, value ? value : ""));
}

/* One line that cannot act on a terminal, whatever names the job has chosen. */
static void set_text(string_vec *variables, const char *name, const char *bytes)
{
    AUTO_FREE char *text = text_clean(bytes ?: "", TEXT_FOR_TERMINAL);
    size_t length = strnlen(text, MOST_TEXT);

    while (length > 0 && (text[length] & 0xc0) == 0x80) /* inside a character */
        length--;
    text[length] = '\0';
    set(variables, name, text);
}

static char *name_line(const struct finding *finding)
{
    VEC_EACH (place, &finding->blame) {
        if (place->file && place->line)
            return alloc_format("%s:%u", text_basename(place->file), place->line);
    }
    return NULL;
}

bool hook_run(const struct responder *responder, const char *option, const char *command,
              const struct report *report, const struct finding *finding, enum action action)
{
    const struct job_identity *name = &report->snapshot.job;
    AUTO(string_vec_clear) string_vec variables = { 0 };
    AUTO_FREE char *pid = responder->job ? alloc_format("%d", responder->job->root) : NULL;
    AUTO_FREE char *line = name_line(finding);

    set(&variables, "REPORT", responder->done.report_path);
    set(&variables, "PID", pid);
    set(&variables, "KIND", finding_kind_names.items[finding->kind]);
    set(&variables, "CONFIDENCE", confidence_names.items[finding->confidence]);
    set_text(&variables, "SUMMARY", finding->summary);
    set_text(&variables, "BLAME", line);
    set(&variables, "JOB", name->own_id ?: name->id);
    set(&variables, "TASK", name->own_id ? NULL : name->task);
    set(&variables, "USER", name->user);
    set(&variables, "ACTION", action_names.items[action]);

    responder_allow(responder, HOOK_LIMIT);
    if (responder->let_go)
        responder->let_go(responder->tracer);

    AUTO_FREE char *failure = subprocess_shell(command, &variables, HOOK_LIMIT);
    if (failure)
        stderr_say("the %s command %s", option, failure);
    return !failure;
}
