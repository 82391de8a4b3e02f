#include "sweep/sweep.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "format/input.h"
#include "os/private_dir.h"
#include "os/supervised.h"
#include "sweep/respond.h"

#define ROOT_STATE_DIR "/run/hangdog"
#define GLANCES 2
#define MAX_PASSED_OVER 8
#define UNFINISHED (-1)

/* Source lines are most of the cost of a report, and a whole array job can hang at once. */
#define FEW_JOBS 4
#define TIME_FOR_LINES (500 * MILLISECOND)

struct sweep {
    struct sweep_plan plan;
    const char *state_dir;
    _Atomic pid_t *visiting; /* the root of the job that the watcher is at; shared with the guard */
    pid_vec passed_over;     /* those at which an earlier watcher was lost */
    VEC(struct visit) visits;
    size_t examined;
    duration examining; /* what that took */
    int save_error;
};

static bool is_passed_over(const struct sweep *sweep, const struct visit *visit)
{
    return VEC_FIND(&sweep->passed_over, &visit->entry->job.root, proc_compare_pids);
}

static void remember(struct sweep *sweep, struct visit *visit)
{
    if (!visit->ended && !state_save(visit->path, &visit->state, visit->watch))
        sweep->save_error = errno;
}

/* Returns whether any job is due. */
static bool begin_visits(struct sweep *sweep)
{
    bool any = false;

    VEC_EACH (visit, &sweep->visits) {
        *sweep->visiting = visit->entry->job.root;
        if (is_passed_over(sweep, visit)) {
            visit_pass_over(visit);
            diag_say("%s", *watch_report(visit->watch)->snapshot.warnings.items);
            continue;
        }
        visit_begin(visit, sweep->state_dir);
        if (!visit->due)
            remember(sweep, visit);
        any |= visit->due;
    }
    return any;
}

/* Pauses, and then does this for each job that is due. So many jobs wait no longer than one. */
static void make_round(struct sweep *sweep, const struct supervisor *supervisor,
                       void (*step)(struct sweep *sweep, struct visit *visit))
{
    struct timespec pause = duration_to_timespec(sweep->plan.watch.interval);

    supervisor_allow(supervisor, sweep->plan.watch.interval + WATCH_LOOK_LIMIT);
    nanosleep(&pause, NULL);
    VEC_EACH (visit, &sweep->visits) {
        if (visit->due) {
            *sweep->visiting = visit->entry->job.root;
            step(sweep, visit);
        }
    }
}

static void glance(struct sweep *sweep, struct visit *visit)
{
    (void)sweep;
    visit_glance(visit);
}

static void examine(struct sweep *sweep, struct visit *visit)
{
    duration start = duration_now();

    visit->hurried = sweep->examined++ >= FEW_JOBS && sweep->examining > TIME_FOR_LINES;
    visit_examine(visit);
    sweep->examining += duration_now() - start;
    if (!visit->ended)
        respond_to_findings(visit);
    remember(sweep, visit);
}

static void examine_due(struct sweep *sweep, const struct supervisor *supervisor)
{
    for (int i = 0; i < GLANCES; i++)
        make_round(sweep, supervisor, glance);
    make_round(sweep, supervisor, examine);
}

/* The stacks of a finding that still stands are in its saved report, and are not read again. */
static void print_json(const struct visit *visit)
{
    const struct report *report = watch_report(visit->watch);
    const char *path =
        !visit->due && report->judgement.findings.count ? visit->state.report_path : NULL;
    AUTO_FCLOSE FILE *file = path ? fopen(path, "re") : NULL;
    AUTO(input_clear) struct input input = { .file = file };
    struct report saved, shown = *report;
    bool loaded = file && input_next(&input, &saved) == INPUT_REPORT;

    if (loaded)
        shown.snapshot.processes = saved.snapshot.processes;
    render_report(stdout, &shown, FORMAT_JSON);
    if (loaded)
        report_clear(&saved);
}

static enum status_code print_status(const struct sweep *sweep, bool complete)
{
    struct status_summary summary = { .incomplete = !complete };

    VEC_EACH (visit, &sweep->visits) {
        if (visit->ended)
            continue;
        VEC_PUSH(&summary.entries,
                 (struct status_entry){ watch_report(visit->watch), visit->view.root });
        if (sweep->plan.format == FORMAT_JSON)
            print_json(visit);
    }
    render_status(stdout, &summary, sweep->plan.format);

    enum status_code status = status_code(&summary);
    VEC_FREE(&summary.entries);
    return status;
}

static void tidy_up(const struct sweep *sweep)
{
    state_prune(sweep->state_dir);
    private_dir_prune(sweep->plan.act.report, "hangdog-*.json", (size_t)sweep->plan.sweep->keep);
    if (sweep->save_error)
        diag_say("cannot save the state in %s: %s; findings may be late or repeated",
                 sweep->state_dir, strerror(sweep->save_error));
}

static int sweep_node(const struct supervisor *supervisor, void *context)
{
    struct sweep *sweep = context;
    AUTO(node_jobs_clear) struct node_jobs node;
    node_job_vec chosen = { 0 };

    node_jobs_list(&node, NODE_CALLER_OTHER);
    VEC_EACH (warning, &node.warnings)
        diag_say("%s", *warning);

    bool complete = select_jobs(&sweep->plan.sweep->selection, &node, &chosen);
    VEC_EACH (entry, &chosen)
        VEC_PUSH(&sweep->visits, (struct visit){ .plan = &sweep->plan,
                                                 .supervisor = supervisor,
                                                 .node = &node,
                                                 .entry = *entry });
    VEC_FREE(&chosen);
    if (begin_visits(sweep))
        examine_due(sweep, supervisor);
    *sweep->visiting = 0;
    supervisor_allow(supervisor, WATCH_LOOK_LIMIT);

    enum status_code status =
        print_status(sweep, complete && node.warnings.count == 0 && !sweep->save_error);
    tidy_up(sweep);
    VEC_EACH (visit, &sweep->visits)
        visit_clear(visit);
    VEC_FREE(&sweep->visits);
    return (int)status;
}

/* A job that blocks the watcher costs only its own result: the next watcher goes round it. */
static int sweep_with_retries(struct sweep *sweep)
{
    int status = UNFINISHED;

    sweep->visiting = mmap(NULL, sizeof *sweep->visiting, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sweep->visiting == MAP_FAILED)
        diag_out_of_memory();
    while (sweep->passed_over.count <= MAX_PASSED_OVER) {
        *sweep->visiting = 0;
        status = supervised_run(sweep_node, sweep, UNFINISHED);
        if (status != UNFINISHED || !*sweep->visiting || ferror(stdout))
            break;
        VEC_PUSH(&sweep->passed_over, *sweep->visiting);
        VEC_SORT(&sweep->passed_over, proc_compare_pids);
    }
    VEC_FREE(&sweep->passed_over);
    return status;
}

/* Not XDG_RUNTIME_DIR: cron has none, and a user's sweeps must all find the same state. */
static char *choose_state_dir(const struct sweep_settings *settings)
{
    if (settings->state_dir)
        return alloc_string(settings->state_dir);
    return geteuid() == 0 ? alloc_string(ROOT_STATE_DIR)
                          : alloc_format("/tmp/hangdog-%u", geteuid());
}

static int sweep_in(struct sweep_plan plan, const char *state_dir)
{
    AUTO_FREE char *usual = alloc_format("%s/reports", state_dir);
    AUTO_FREE char *reports = private_dir_prepare(plan.act.report ?: usual);
    AUTO_CLOSE int lock = reports ? private_dir_lock(state_dir) : -1;

    plan.act.report = reports;
    return lock < 0 ? UNFINISHED
                    : sweep_with_retries(&(struct sweep){ .plan = plan, .state_dir = state_dir });
}

enum status_code sweep_run(struct sweep_plan plan)
{
    AUTO_FREE char *wanted = choose_state_dir(plan.sweep);
    AUTO_FREE char *state_dir = private_dir_prepare(wanted);
    int status = state_dir ? sweep_in(plan, state_dir) : UNFINISHED;

    if (status != UNFINISHED)
        return (enum status_code)status;
    render_status(stdout, &(struct status_summary){ .incomplete = true }, plan.format);
    return STATUS_UNKNOWN;
}
