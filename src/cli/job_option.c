#include "cli/job_option.h"

#include <inttypes.h>

#include "act/save.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "cli/targets.h"
#include "nodes/probe_protocol.h"
#include "os/privilege.h"

static const struct {
    enum option_id id;
    const char *name;
} local_options[] = {
    { OPTION_KILL, "kill" },
    { OPTION_ON_HANG, "on-hang" },
    { OPTION_FOLLOW, "follow" },
    { OPTION_PROGRESS, "progress" },
    { OPTION_RECORD, "record" },
    { OPTION_SNAPSHOTS, "snapshots" },
    { OPTION_DEBUGINFOD, "debuginfod" },
};

static bool check_usage(const struct options *options)
{
    ARRAY_EACH (option, local_options) {
        if (options->given[option->id]) {
            diag_say("--job only looks, and takes no --%s; on the job's node, give a process id",
                     option->name);
            return false;
        }
    }
    if (*options->operands)
        diag_say("--job takes no '%s' beside it; put commas between several jobs' ids",
                 *options->operands);
    else if (options->format == FORMAT_SNAPSHOT)
        diag_say("--job takes no --format snapshot; 'hangdog sweep' gives each node's");
    else
        return true;
    return false;
}

static char *word_length(const char *name, duration length)
{
    return alloc_format("--%s=%" PRId64 "ms", name, length / MILLISECOND);
}

bool job_option_begin(struct survey *survey, const struct options *options, enum job_option_use use)
{
    const struct watch_settings *watch = &options->watch;
    AUTO(string_vec_clear) string_vec words = { 0 };
    bool judges = use == JOB_OPTION_FOR_VERDICT;

    if (judges)
        VEC_PUSH(&words, word_length("patience", watch->policy.patience));
    if (watch->policy.horizon)
        VEC_PUSH(&words, word_length("horizon", watch->policy.horizon));
    VEC_PUSH(&words, word_length("interval", watch->interval));
    VEC_PUSH(&words, alloc_format("--stop=%s", stop_policy_names.items[watch->read.stop]));
    VEC_EACH (path, &options->rule_paths) {
        AUTO_FREE char *whole = realpath(*path, NULL); /* a probe starts in another directory */

        VEC_PUSH(&words, alloc_format("--rules=%s", whole ?: *path));
    }
    if (watch->read.locals)
        VEC_PUSH(&words, alloc_string("--locals"));
    if (options->no_lines)
        VEC_PUSH(&words, alloc_string("--no-lines"));

    /* Nothing that a node says is parsed before the last of these. */
    return check_usage(options) &&
           survey_begin(survey, &options->filter.jobs, &words,
                        judges ? PROBE_WATCH_LIMIT(watch->policy.patience, watch->interval) : 0) &&
           targets_check_report(options, survey->jobs.count) &&
           privilege_limit(PRIVILEGE_KILL | respond_needs(&watch->act, &watch->policy));
}

void job_option_save(const struct options *options, const struct report *report)
{
    AUTO(responder_clear)
    struct responder responder = { .settings = options->watch.act,
                                   .audience = AUDIENCE_CALLER,
                                   .policy = &options->watch.policy };

    if (options->given[OPTION_REPORT])
        save_report(&responder, report);
}
