#include "sweep/sweep.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "act/account.h"
#include "act/report_file.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "format/input.h"
#include "os/private_dir.h"
#include "os/supervised.h"
#include "sweep/census.h"
#include "sweep/state_dir.h"
#include "sweep/visit.h"
#include "watch/loop.h"

#define MAX_PASSED_OVER 8
#define LEAST_PATIENCE SECOND /* with which `judge` may take a snapshot */
#define UNFINISHED (-1)

struct sweep {
    struct visits visits;
    pid_vec passed_over; /* the roots of the jobs at which an earlier watcher was lost */
};

/* The stacks of a finding that still stands are in its saved report, and are not read again. */
static void print_json(const struct watched *watched)
{
    bool is_standing = !visit_has_examined(watched) && watched->report.judgement.findings.count;
    const char *path = is_standing ? watched->responder.done.report_path : NULL;
    AUTO_FCLOSE FILE *file = path ? fopen(path, "re") : NULL;
    AUTO(input_clear) struct input input = { file, .document = &report_document };
    struct report saved, shown = watched->report;
    bool loaded = file && input_next(&input, &saved) == INPUT_REPORT;

    if (loaded) {
        shown.snapshot.processes = saved.snapshot.processes;
        shown.snapshot.reported_devices = saved.snapshot.reported_devices;
    }
    render_report(stdout, &shown, FORMAT_JSON);
    if (loaded)
        report_clear(&saved);
}

static enum exit_status print_status(const struct visits *visits, bool complete)
{
    const struct control *control = &visits->control;
    struct status_summary summary = {
        .incomplete = !complete || (control->outage && site_policy_acts(visits->watch.site)),
        .has_asked_scheduler = control->has_asked,
        .is_scheduler_down = control->outage,
    };

    VEC_EACH (watched, &visits->jobs) {
        if ((*watched)->ended)
            continue;
        VEC_PUSH(&summary.reports, &(*watched)->report);
        if (visits->format == FORMAT_JSON)
            print_json(*watched);
        else if (visits->format == FORMAT_SNAPSHOT)
            render_report(stdout, &(*watched)->report, FORMAT_SNAPSHOT);
    }
    if (visits->knows_guests && complete && !visits->settings->selection.all &&
        !visits->settings->selection.names.count)
        census_print(visits);
    if (visits->format == FORMAT_PROMETHEUS)
        account_add_total(&summary, visits->watch.site);

    /* Snapshots are for `judge` to judge, and a fan-out complains of any other status. */
    enum exit_status status = status_print(stdout, &summary, visits->format);
    if (visits->format == FORMAT_SNAPSHOT)
        return complete ? STATUS_FINE : STATUS_UNKNOWN;
    return status;
}

/* No job is ended during an outage, so a monitor must see one even while nothing is due. */
static void try_scheduler(struct visits *visits)
{
    if ((visits->format != FORMAT_PROMETHEUS && visits->format != FORMAT_NAGIOS) ||
        !site_policy_acts(visits->watch.site))
        return;
    VEC_EACH (watched, &visits->jobs) {
        if (!visits->control.has_asked)
            free(watched_ask_scheduler(*watched, &visits->control));
    }
}

/* A monitor's sweep must not remove the reports that another was told to keep. */
static size_t agree_on_keep(const struct visits *visits)
{
    const struct sweep_settings *settings = visits->settings;
    AUTO_FREE char *path = alloc_format("%s/keep", visits->state_dir);
    AUTO_FREE char *own = alloc_format("%d", settings->keep);
    AUTO_FREE char *other = NULL;

    if (settings->is_keep_given)
        private_dir_write(path, own);
    else if (settings->only_reports)
        other = proc_slurp(AT_FDCWD, NULL, "%s", path);
    else
        unlink(path);
    return MAX((size_t)settings->keep, strtoul(other ?: "", NULL, 10));
}

static void tidy_up(const struct visits *visits)
{
    private_dir_prune(visits->watch.act.report, REPORT_FILE_PATTERN, agree_on_keep(visits));
    if (visits->save_error)
        diag_say("cannot save the state in %s: %s; findings may be late or repeated",
                 visits->state_dir, strerror(visits->save_error));
}

static int sweep_node(const struct supervisor *supervisor, void *context)
{
    struct sweep *sweep = context;
    AUTO(node_jobs_clear) struct node_jobs node;
    AUTO(visits_clear) struct visits visits = sweep->visits;
    AUTO_VEC node_job_vec chosen = { 0 };
    AUTO(device_query_clear)
    struct device_query devices = {
        .wait_limit = DEVICE_QUERY_LIMIT,
        .patience = visits.format == FORMAT_SNAPSHOT ? LEAST_PATIENCE : 0,
    };

    node_jobs_list(&node, NODE_CALLER_OTHER);
    VEC_EACH (warning, &node.warnings)
        diag_say("%s", *warning);

    bool complete = select_jobs(&visits.settings->selection, &node, &chosen);
    visits.node = &node;
    visits.watch.devices = &devices;
    visits.rules_mark = rule_vec_mark(&visits.watch.read.rules);
    visits.supervisor = supervisor;
    visits.knows_guests = visits.format == FORMAT_SNAPSHOT && census_complete_guests(&visits);
    visits.trial = trial_begin(visits.watch.site, visits.state_dir,
                               visits.format == FORMAT_TEXT ? stdout : stderr);
    VEC_EACH (entry, &chosen) {
        struct watched *watched = visits_add(&visits, *entry);

        if (VEC_FIND(&sweep->passed_over, &watched->job.root, proc_compare_pids)) {
            visit_pass_over(watched);
            diag_say("%s", *watched->report.snapshot.warnings.items);
        }
    }
    loop_run(&(struct loop){ visit_next, .interval = visits.watch.interval }, visits.jobs.items,
             visits.jobs.count);
    visits_post(&visits);
    try_scheduler(&visits);
    supervisor_allow(supervisor, SUPERVISOR_STEP_LIMIT);
    state_dir_prune(visits.state_dir);

    enum exit_status status =
        print_status(&visits, complete && node.warnings.count == 0 && !visits.save_error &&
                                  !visits.watch.site->is_faulty && !visits.has_undecided);
    tidy_up(&visits);
    return (int)status;
}

/* A job that blocks the watcher costs only its own result: the next watcher passes over it. */
static int sweep_with_retries(struct sweep *sweep)
{
    int status = UNFINISHED;
    int *ends = mmap(NULL, sizeof *ends, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    sweep->visits.ends = alloc_checked(ends == MAP_FAILED ? NULL : ends);
    while (sweep->passed_over.count <= MAX_PASSED_OVER) {
        pid_t lost_at = 0;

        status = supervised_run(sweep_node, sweep, UNFINISHED, &lost_at);
        if (status != UNFINISHED || !lost_at || ferror(stdout))
            break;
        VEC_PUSH(&sweep->passed_over, lost_at);
        VEC_SORT(&sweep->passed_over, proc_compare_pids);
    }
    VEC_FREE(&sweep->passed_over);
    munmap(ends, sizeof *ends);
    return status;
}

static int sweep_locked(struct visits visits)
{
    AUTO_FREE char *usual = alloc_format("%s/reports", visits.state_dir);
    AUTO_FREE char *reports = private_dir_prepare(visits.watch.act.report ?: usual);
    AUTO_CLOSE int lock = reports ? private_dir_lock(visits.state_dir) : -1;

    visits.watch.act.is_with_state = !visits.watch.act.report;
    visits.watch.act.report = reports;
    visits.watch.act.is_private = true;
    return lock < 0 ? UNFINISHED : sweep_with_retries(&(struct sweep){ .visits = visits });
}

enum exit_status sweep_run(const struct sweep_settings *settings, struct watch_settings watch,
                           enum format format)
{
    AUTO_FREE char *state_dir = private_dir_for_state(settings->state_dir);
    int status =
        state_dir ? sweep_locked((struct visits){ settings, watch, format, .state_dir = state_dir })
                  : UNFINISHED;

    if (status != UNFINISHED)
        return (enum exit_status)status;
    return status_print(stdout, &(struct status_summary){ .incomplete = true }, format);
}
