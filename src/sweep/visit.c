#include "sweep/visit.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "sched/proxy.h"
#include "sweep/due.h"
#include "sweep/respond.h"

/* Reading counters takes microseconds, unless the process holds one of the kernel's locks. */
#define COUNTERS_LIMIT (5 * SECOND)

static void open_watch(struct visit *visit)
{
    struct watch_settings settings = visit->plan->watch;

    /* The counters vouch for a gap of any length: a thread whose own are unchanged was still. */
    settings.interval = DURATION_MAX;
    proxy_build_job(visit->node, visit->entry, &visit->view);
    visit->watch = watch_new(&visit->view, &settings);
}

static char *copy(const char *text)
{
    return text && *text ? alloc_string(text) : NULL;
}

static void identify(struct visit *visit)
{
    const struct job_identity *known = &visit->entry->identity;
    const struct job_overrides *overrides = &visit->overrides;
    bool is_array = *overrides->array_id && *overrides->array_task;

    watch_report(visit->watch)->snapshot.job = (struct job_identity){
        .scheduler = copy(known->scheduler),
        .id = copy(is_array ? overrides->array_id : known->id),
        .task = copy(is_array ? overrides->array_task : known->task),
        .user = copy(known->user),
        .own_id = is_array ? copy(known->id) : NULL,
    };
}

static duration settle_patience(struct visit *visit)
{
    duration wished = visit->plan->sweep->no_opt_out ? 0 : visit->state.wished;
    duration patience = MAX(visit->plan->watch.patience, wished);

    watch_set_patience(visit->watch, patience);
    return patience;
}

static bool look(struct visit *visit, enum look_depth depth)
{
    supervisor_allow(visit->supervisor, depth == LOOK_COUNTERS ? COUNTERS_LIMIT : WATCH_LOOK_LIMIT);
    visit->ended = visit->ended || !watch_look(visit->watch, depth);
    return !visit->ended;
}

static bool is_due(struct visit *visit)
{
    return due_for_examination(&visit->state, visit->watch, settle_patience(visit)) ||
           respond_is_pending(visit);
}

static struct job_overrides read_overrides(const struct visit *visit)
{
    const struct scheduler *scheduler = visit->entry->scheduler;
    struct id_variables names = { 0 };

    if (sched_names_tasks_in_environment(scheduler))
        names = (struct id_variables){ scheduler->env.id, scheduler->env.array_id,
                                       scheduler->env.task };
    return environment_read_overrides(&visit->view, names);
}

void visit_begin(struct visit *visit, const char *state_dir)
{
    struct sweep_state *state = &visit->state;

    open_watch(visit);
    visit->path = state_path(state_dir, &visit->view);
    if (!state_load(visit->path, state, visit->watch)) {
        if (sched_names_tasks_in_environment(visit->entry->scheduler))
            visit->overrides = read_overrides(visit);
        identify(visit);
    }
    settle_patience(visit);
    if (!look(visit, LOOK_COUNTERS))
        return;

    struct report *report = watch_report(visit->watch);
    struct watch_clock clock = watch_clock(visit->watch);
    visit->began_at = clock.now;
    if (clock.suspended) {
        judgement_clear(&report->judgement);
        report->judgement.verdict = VERDICT_WAITING;
        return;
    }

    visit->due = is_due(visit);
    if (visit->due && !visit->plan->sweep->no_opt_out) {
        visit->overrides = read_overrides(visit);
        state->wished = visit->overrides.patience;
        visit->due = is_due(visit);
    }
    if (!visit->due && report->judgement.findings.count)
        report->judgement.verdict = state->verdict;
}

void visit_glance(struct visit *visit)
{
    look(visit,
         due_to_spinning(&watch_report(visit->watch)->snapshot) ? LOOK_SPINS : LOOK_COUNTERS);
}

static bool is_interactive(const struct job *job)
{
    VEC_EACH (member, &job->listed) {
        AUTO_FREE char *input = proc_link(AT_FDCWD, "/proc/%d/fd/0", member->pid);

        if (text_matches(input, "/dev/pts/*|/dev/tty*"))
            return true;
    }
    return false;
}

/* Outside a batch job, waiting for a client, a key or a signal is what a program is there for. */
static bool is_mere_idleness(const struct visit *visit, const struct finding *finding)
{
    bool is_batch = visit->entry->identity.scheduler && !is_interactive(&visit->view);

    if (is_batch || finding->confidence == CONFIDENCE_CERTAIN)
        return false;
    if (finding->kind == FINDING_STOPPED)
        return true;
    if (finding->confidence == CONFIDENCE_POSSIBLE)
        return finding->kind == FINDING_ALL_BLOCKED || finding->kind == FINDING_SHUTDOWN_HANG ||
               finding->kind == FINDING_PIPE_DEADLOCK;
    return finding->kind == FINDING_ALL_BLOCKED && visit->plan->sweep->selection.names.count == 0;
}

static void sift_findings(const struct visit *visit, struct report *report)
{
    size_t kept = 0;

    if (report->judgement.findings.count == 0)
        return;
    VEC_EACH (finding, &report->judgement.findings) {
        /* A script on another node may be about to end this step. */
        if (!visit->entry->has_script && finding->confidence == CONFIDENCE_LIKELY)
            finding->confidence = CONFIDENCE_POSSIBLE;
        if (is_mere_idleness(visit, finding))
            finding_clear(finding);
        else
            report->judgement.findings.items[kept++] = *finding;
    }
    report->judgement.findings.count = kept;
    if (kept == 0)
        report->judgement.verdict = VERDICT_WAITING;
    else if (report->judgement.findings.items->confidence == CONFIDENCE_POSSIBLE)
        report->judgement.verdict = VERDICT_SUSPECT;
}

void visit_examine(struct visit *visit)
{
    struct report *report = watch_report(visit->watch);

    if (visit->hurried)
        watch_skip_lines(visit->watch);
    if (!look(visit, LOOK_SURVEY))
        return;

    duration now = watch_clock(visit->watch).now;
    sift_findings(visit, report);
    if (report->judgement.verdict == VERDICT_WAITING &&
        now - report->judgement.quiet_for >= visit->began_at &&
        !watch_clock(visit->watch).suspended)
        report->judgement.verdict = VERDICT_WORKING;
    if (visit->hurried && visit->plan->watch.lines && report->judgement.findings.count)
        snapshot_warn(&report->snapshot, "source lines were left out to keep the sweep short; "
                                         "'hangdog show --symbolize' adds them");
    if (*visit->overrides.fault && !visit->plan->sweep->no_opt_out)
        snapshot_warn(&report->snapshot, "cannot tell what the job asks of a sweep: %s",
                      visit->overrides.fault);
    visit->ended = job_has_ended(&visit->view);
    visit->state.examined_at = now;
    visit->state.patience = settle_patience(visit);
    visit->state.verdict = report->judgement.verdict;
}

void visit_pass_over(struct visit *visit)
{
    open_watch(visit);
    identify(visit);

    struct report *report = watch_report(visit->watch);
    clock_gettime(CLOCK_REALTIME, &report->snapshot.time);
    snapshot_warn(&report->snapshot, "reading the job of process %d blocks, so it was passed over",
                  visit->view.root);
}

void visit_clear(struct visit *visit)
{
    watch_free(visit->watch);
    job_clear(&visit->view);
    state_clear(&visit->state);
    free(visit->path);
}
