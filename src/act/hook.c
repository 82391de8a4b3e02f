#include "act/hook.h"

#include "base/alloc.h"
#include "model/report.h"
#include "os/stderr.h"
#include "os/subprocess.h"

#define HOOK_LIMIT (60 * SECOND)

/* What is not known is empty, so that nothing is inherited from an outer hangdog. */
static void set(string_vec *variables, const char *name, const char *value)
{
    VEC_PUSH(variables, alloc_format("HANGDOG_%s=%s", name, value ? value : ""));
}

bool hook_run(const struct responder *responder, const char *option, const char *command,
              const struct report *report, const struct finding *finding, enum action action)
{
    const struct job_identity *name = &report->snapshot.job;
    AUTO(string_vec_clear) string_vec variables = { 0 };
    AUTO_FREE char *pid = responder->job ? alloc_format("%d", responder->job->root) : NULL;

    set(&variables, "REPORT", responder->done.report_path);
    set(&variables, "PID", pid);
    set(&variables, "KIND", finding_kind_names.items[finding->kind]);
    set(&variables, "CONFIDENCE", confidence_names.items[finding->confidence]);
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
