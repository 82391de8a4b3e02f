/* hangdog probe: what --job starts on each node. See nodes/probe_protocol.h. It never acts. */
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "nodes/probe_protocol.h"
#include "os/supervised.h"
#include "sample/connections.h"
#include "sched/proxy.h"
#include "watch/loop.h"
#include "watch/verdict.h"

struct subject {
    const char *handle;
    struct watched *watched; /* NULL while the job has no process here */
    bool has_verdict;
};

struct probe {
    const struct options *options;
    const struct supervisor *supervisor;
    struct watch_settings settings;
    VEC(struct subject) subjects;
};

/* Another user's job is not even listed for the caller. */
static const struct node_job *find_entry(const struct node_jobs *node, const char *handle)
{
    VEC_EACH (entry, &node->jobs) {
        const struct job_identity *job = &(*entry)->identity;
        AUTO_FREE char *name =
            alloc_format("%s%s%s", job->id ?: "", job->task ? "." : "", job->task ?: "");

        if ((*entry)->job.root && (*entry)->scheduler && (*entry)->scheduler->commands &&
            strcmp(name, handle) == 0 && ((*entry)->owner == getuid() || privilege_is_held()))
            return *entry;
    }
    return NULL;
}

static void renew(const struct probe *probe, struct subject *subject, const struct node_jobs *node)
{
    const struct node_job *entry = find_entry(node, subject->handle);
    struct job job;

    if (subject->watched && (!entry || entry->job.root != subject->watched->job.root)) {
        watched_free(subject->watched);
        subject->watched = NULL;
    }
    if (!entry)
        return;
    proxy_build_job(node, entry, &job);
    if (subject->watched) {
        job_clear(&subject->watched->job);
        subject->watched->job = job;
    } else {
        subject->watched = watched_new(job, &probe->settings, probe->supervisor);
        subject->watched->report.snapshot.job = job_identity_copy_names(&entry->identity);
    }

    struct job_scope *scope = &subject->watched->report.snapshot.scope;
    scope->proof_waits = true;
    scope->script_elsewhere = !entry->has_script;
    scope->has_guests = labels_have(&node->guests, entry->identity.id);
}

/* A step that starts meanwhile descends from none of the job's processes, so all are listed anew.
 */
static void look(struct probe *probe, enum depth depth)
{
    AUTO(node_jobs_clear) struct node_jobs node;

    supervisor_allow(probe->supervisor, SUPERVISOR_STEP_LIMIT);
    node_jobs_list(&node, NODE_CALLER_PROBE);
    VEC_EACH (subject, &probe->subjects) {
        renew(probe, subject, &node);
        if (subject->watched && !loop_look(subject->watched, depth)) {
            watched_free(subject->watched);
            subject->watched = NULL;
        }
        subject->has_verdict |= subject->watched && verdict_is_reached(subject->watched);
    }
}

static void say(const char *mark)
{
    fputs(mark, stdout);
    fflush(stdout);
}

static void answer(struct probe *probe)
{
    look(probe, probe->settings.once ? DEPTH_STACKS : DEPTH_CONFIRM);
    VEC_EACH (subject, &probe->subjects) {
        if (!subject->watched)
            continue;
        connections_sample(&subject->watched->report.snapshot);
        render_report(stdout, &subject->watched->report, FORMAT_SNAPSHOT);
    }
    say(PROBE_ANSWERED);
}

static bool has_all_verdicts(const struct probe *probe)
{
    VEC_EACH (subject, &probe->subjects) {
        if (subject->watched && !subject->has_verdict)
            return false;
    }
    return true;
}

static bool awaits_request(const struct probe *probe, duration length)
{
    struct timespec limit = duration_to_timespec(length);

    supervisor_allow(probe->supervisor, length + SUPERVISOR_STEP_LIMIT);
    return ppoll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, &limit, NULL) > 0;
}

/* It goes on looking once it is ready, so that all nodes' histories end at the same moment. */
static bool watch_until_asked(struct probe *probe)
{
    duration interval = probe->settings.interval;
    duration due = duration_now() + PROBE_WATCH_LIMIT(probe->settings.policy.patience, interval);
    bool is_ready = false;

    do {
        look(probe, DEPTH_ROUTINE);
        if (!is_ready && (is_ready = has_all_verdicts(probe) || duration_now() >= due))
            say(PROBE_READY);
        if (awaits_request(probe, interval))
            return true;
    } while (duration_now() < due + PROBE_IDLE_LIMIT);
    return false;
}

static int serve(const struct supervisor *supervisor, void *context)
{
    const struct options *options = context;
    AUTO(device_query_clear) struct device_query devices = { 0 };
    struct probe probe = { options, supervisor, .settings = options->watch };
    char request;

    for (char **operand = options->operands; *operand; operand++)
        VEC_PUSH(&probe.subjects, (struct subject){ .handle = *operand });
    probe.settings.once = !options->given[OPTION_PATIENCE];
    if (probe.settings.once) {
        probe.settings.policy.patience = DURATION_MAX;
        say(PROBE_READY);
    } else {
        probe.settings.devices = &devices;
    }
    if (probe.settings.once || watch_until_asked(&probe)) {
        while (awaits_request(&probe, probe.settings.interval + PROBE_IDLE_LIMIT) &&
               read(STDIN_FILENO, &request, 1) == 1)
            answer(&probe);
    }
    VEC_EACH (subject, &probe.subjects) {
        if (subject->watched)
            watched_free(subject->watched);
    }
    VEC_FREE(&probe.subjects);
    return STATUS_FINE;
}

static int run(const struct options *options)
{
    say(PROBE_STARTED);

    /* A job is known by its scheduler's daemons, which are root's. */
    if (access("/proc/1/status", R_OK) < 0) {
        diag_say("/proc hides other users' processes, so no job can be found; there, give a "
                 "process id");
        return STATUS_UNKNOWN;
    }
    return supervised_serve(serve, (void *)options, STATUS_UNKNOWN);
}

static const struct option_use uses[] = {
    { OPTION_PATIENCE, .help = "watch for a verdict; without it, only stacks are read" },
    { .id = OPTION_HORIZON },
    { OPTION_INTERVAL, .preset = "0.25s" },
    { .id = OPTION_RULES },
    { OPTION_STOP, .preset = "safe" },
    { .id = OPTION_LOCALS },
    { .id = OPTION_NO_LINES },
    { 0 },
};

const struct command probe_command = {
    .name = PROBE_COMMAND,
    .operands = "ID...",
    .purpose = "Serve --job on one node",
    .details = "It is for hangdog's own use, and may change in any release.\n",
    .failure_status = STATUS_UNKNOWN,
    .options = uses,
    .needs = PRIVILEGE_WATCH,
    .run = run,
};
