#include "judge/next_look.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "judge/clock.h"
#include "judge/horizon.h"
#include "judge/progress.h"
#include "judge/stuck.h"
#include "judge/wait_graph.h"
#include "model/noted.h"

#define SURVEYS_PER_PATIENCE 8
#define SURVEY_OF_RANKS (10 * SECOND) /* only a survey sees that ranks on GPUs disagree */
#define QUERIES_PER_PATIENCE 4
#define FRAMES_PER_PATIENCE 2
#define NAMING_PATIENCES 2

struct moment {
    duration now, examined_at, patience;
};

/* Whether the patience, counted from `start`, has run out since the last examination. */
static bool has_just_run_out(const struct moment *moment, duration start)
{
    duration end = start + moment->patience;

    return moment->examined_at < end && end <= moment->now;
}

bool next_look_needs_spins(const struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        if (thread_spins(thread) || (process->may_spin && thread->sample.ran))
            return true;
    }
    return false;
}

/* Only a worker can learn a process's runtime, and that is worth it for one that stays. */
static bool could_be_spinning(const struct moment *moment, const struct process *process,
                              const struct thread *thread)
{
    if (thread->sample.is_new || thread->history.worked_at != moment->now ||
        moment->now - moment->examined_at < moment->patience)
        return false;
    return !process->never_spins || thread->sample.may_yield;
}

static bool has_moved(const struct moment *moment, const struct report *report,
                      const struct finding *finding)
{
    VEC_EACH (tid, &finding->threads) {
        const struct thread *thread = snapshot_thread(&report->snapshot, *tid, NULL);

        if (!thread || thread->history.progressed_at > moment->examined_at ||
            (finding->kind == FINDING_STOPPED && thread->history.woke_at > moment->examined_at))
            return true;
    }
    return finding->confidence != CONFIDENCE_CERTAIN &&
           moment->now - report->judgement.quiet_for > moment->examined_at;
}

static bool has_due_thread(const struct moment *moment, const struct report *report)
{
    /* In a long quiet spell, a thread that wakes may have begun to tick. */
    bool is_stale = report->judgement.findings.count == 0 &&
                    report->judgement.quiet_for >= moment->patience &&
                    moment->now - moment->examined_at >= moment->patience;
    THREAD_EACH (process, thread, &report->snapshot) {
        if (could_be_spinning(moment, process, thread))
            return true;
        if (thread_role(thread) != ROLE_SERVICE &&
            (has_just_run_out(moment, thread->history.woke_at) ||
             (is_stale && thread->history.woke_at > moment->examined_at)))
            return true;
    }
    return false;
}

static bool may_be_behind_ticks(const struct moment *moment, const struct snapshot *snapshot)
{
    const struct progress progress = progress_measure(snapshot, moment->patience);

    return moment->now - moment->examined_at >= moment->patience &&
           progress_has_stalled(&progress, moment->patience);
}

bool next_look_needs_waits(const struct examined *examined, const struct report *report,
                           duration patience)
{
    struct moment moment = { report->snapshot.history.now, examined->at, patience };

    if (examined->at && (examined->verdict == VERDICT_UNKNOWN || patience != examined->patience))
        return true;
    if (next_look_needs_spins(&report->snapshot))
        return true;
    VEC_EACH (finding, &report->judgement.findings) {
        duration due = finding->likely_in ?: finding->spared_for;

        if (has_moved(&moment, report, finding) || (due && moment.now - moment.examined_at >= due))
            return true;
    }
    if (report->judgement.findings.count && examined->verdict == VERDICT_HUNG)
        return false;
    return has_due_thread(&moment, report) || may_be_behind_ticks(&moment, &report->snapshot) ||
           has_just_run_out(&moment, moment.now - report->judgement.quiet_for);
}

bool next_look_needs_frames(const struct snapshot *snapshot, duration framed_at, duration patience)
{
    const struct progress progress = progress_measure(snapshot, patience);
    duration period = standing_patience(snapshot, patience) / FRAMES_PER_PATIENCE;

    duration light_for =
        snapshot->history.light_since ? progress.now - snapshot->history.light_since : 0;
    bool has_tasks = false;

    /* Until then, a library's tasks may be taken for work. */
    VEC_EACH (process, &snapshot->processes)
        has_tasks |= process->tasks.count > 1;
    return progress.now - framed_at >= period &&
           (progress_has_stalled(&progress, period) || (has_tasks && light_for >= period));
}

bool next_look_may_find_stall(const struct snapshot *snapshot, duration patience, duration slack)
{
    const struct progress progress = progress_measure(snapshot, patience);

    return progress.stalled_for > 0 && progress.stalled_for < patience &&
           snapshot->history.light_since <= slack &&
           progress.now - progress.stalled_for <= slack + patience / 4;
}

static bool has_stuck_work(const struct wait_graph *graph)
{
    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        if (stuck_vertex(graph, vertex))
            return true;
    }
    return false;
}

static bool is_worth_naming(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;

    return thread && !thread->errand &&
           ((thread_counts(thread) && clock_stirs(graph, party)) ||
            (thread_role(thread) == ROLE_BYSTANDER && thread->state == THREAD_TICKING));
}

/*
 * It begins a little early, so that the first finding can say what each loop does. After that, only
 * clocks are followed, and only while nothing else holds the finding back.
 */
struct follow_plan next_look_follows(const struct snapshot *snapshot, duration patience)
{
    struct progress progress = progress_measure(snapshot, patience);
    duration lasted = MAX(progress.quiet_for, progress.stalled_for);
    struct follow_plan plan = { 0 };

    progress.patience = patience - patience / 4;
    if (lasted < progress.patience || snapshot->history.suspended)
        return plan;

    /* While a thread is starved of a CPU nothing can be told, so nothing changes. */
    THREAD_EACH (process, thread, snapshot) {
        plan.is_stuck |= thread->history.is_starved;
        if (thread->sample.was_followed)
            VEC_PUSH(&plan.threads, thread->tid);
    }
    if (plan.is_stuck)
        return plan;
    VEC_FREE(&plan.threads);

    AUTO(wait_graph_clear) struct wait_graph graph;
    wait_graph_build(&graph, snapshot, &progress);
    if (graph.start == NO_VERTEX)
        return plan;
    wait_graph_settle(&graph);

    enum hope hope = vertex_at(&graph, graph.start)->hope;
    plan.is_stuck =
        hope != HOPE_ALIVE &&
        (graph.discounts_ticks ? has_stuck_work(&graph) : progress.quiet_for >= progress.patience);
    if (!plan.is_stuck)
        return plan;

    AUTO_FREE bool *is_wanted = alloc_zeroed(graph.parties.count, sizeof *is_wanted);
    plan.has_only_clocks = hope <= HOPE_CLOCK;
    if (plan.has_only_clocks)
        horizon_mark_unproved(&graph, is_wanted);
    for (size_t vertex = 0; vertex < graph.parties.count; vertex++) {
        struct party party = party_at(&graph, vertex);

        if (is_wanted[vertex] ||
            (lasted / NAMING_PATIENCES < patience && is_worth_naming(&graph, party)))
            VEC_PUSH(&plan.threads, party.thread->tid);
    }
    return plan;
}

bool next_look_needs_devices(const struct snapshot *snapshot, duration patience)
{
    VEC_EACH (process, &snapshot->processes) {
        if (!process->devices.is_open)
            continue;

        const struct progress progress = progress_measure(snapshot, patience);
        duration period = standing_patience(snapshot, patience) / QUERIES_PER_PATIENCE;

        return MAX(progress.quiet_for, progress.stalled_for) >= period &&
               progress.now - process->devices.read_at >= period;
    }
    return false;
}

duration next_look_survey_period(const struct snapshot *snapshot, duration patience)
{
    VEC_EACH (process, &snapshot->processes) {
        if (standing_has_peers(process))
            return MIN(patience / SURVEYS_PER_PATIENCE, SURVEY_OF_RANKS);
    }
    return patience / SURVEYS_PER_PATIENCE;
}
