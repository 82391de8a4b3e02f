#include "judge/hangs.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "judge/device.h"
#include "judge/fingerprint.h"
#include "judge/horizon.h"
#include "judge/wait_graph.h"
#include "judge/wording.h"
#include "model/noted.h"

#define MAX_FINDINGS 8
#define QUERY_TIME (30 * SECOND)

struct search {
    struct judgement *judgement;
    const struct wait_graph *graph;
    bool *told; /* by vertex: it is part of a finding, or of one just like it */
};

static bool is_stuck_in_exit(const struct search *search, const struct cause *cause)
{
    const struct process *exiting = cause_exiting_process(search->graph, cause);

    VEC_EACH (vertex, &cause->chain) {
        if (party_at(search->graph, *vertex).thread->in_crash_handler)
            return false;
    }
    return exiting && exiting->pid == search->graph->snapshot->scope.root;
}

static bool is_worth_listing(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;

    if (graph->discounts_ticks && thread->tid != party.process->pid && !thread->history.own_place)
        return false;
    return (thread_role(thread) != ROLE_DELEGATE && !thread_does_chores(thread)) ||
           thread->state != THREAD_PARKED;
}

static void list_threads(struct finding *finding, const struct search *search,
                         const struct cause *cause)
{
    AUTO_FREE bool *blamed = alloc_zeroed(search->graph->solved.vertices.count, sizeof *blamed);

    VEC_EACH (vertex, &cause->culprits) {
        blamed[*vertex] = true;
        VEC_PUSH(&finding->threads, party_at(search->graph, *vertex).thread->tid);
    }
    finding->culprits = finding->threads.count;
    VEC_EACH (vertex, &cause->chain) {
        struct party party = party_at(search->graph, *vertex);

        if (!blamed[*vertex] && is_worth_listing(search->graph, party))
            VEC_PUSH(&finding->threads, party.thread->tid);
    }
}

/* Returns NULL if an alike finding is there already. */
static struct finding *add_finding(const struct search *search, const struct cause *cause,
                                   struct finding finding)
{
    finding.kind = cause->kind;
    finding.fingerprint = fingerprint_cause(search->graph, cause);
    VEC_EACH (vertex, &cause->chain)
        search->told[*vertex] = true;
    VEC_EACH (earlier, &search->judgement->findings) {
        if (earlier->fingerprint == finding.fingerprint)
            return NULL;
    }
    list_threads(&finding, search, cause);
    wording_fill(&finding, search->graph, cause);
    return VEC_PUSH(&search->judgement->findings, finding);
}

static bool has_unreadable(const struct wait_graph *graph, const vertex_vec *vertices)
{
    VEC_EACH (vertex, vertices) {
        const struct thread *thread = party_at(graph, *vertex).thread;

        if (thread && (thread->sample.call.status == CALL_REFUSED ||
                       (thread->gap == GAP_FOREIGN && thread_wait(thread)->kind == WAIT_OTHER)))
            return true;
    }
    return false;
}

/* A process off the chain counts too, if it could end a wait on it by a signal or by its exit. */
static bool depends_on_unreadable(const struct wait_graph *graph, size_t start,
                                  const struct cause *cause)
{
    vertex_vec reach = { 0 };

    if (vertex_at(graph, start)->hope == HOPE_SOME)
        reach = graph_walk(&graph->solved, start, BOND_REMOTE);

    bool depends = has_unreadable(graph, &cause->chain) || has_unreadable(graph, &reach);
    VEC_FREE(&reach);
    return depends;
}

/* For how long no thread of the chain has moved. */
static duration still_for(const struct wait_graph *graph, const struct cause *cause)
{
    duration least = DURATION_MAX;

    VEC_EACH (vertex, &cause->chain)
        least = MIN(least, progress_still_for(graph->progress, party_at(graph, *vertex).thread));
    return least;
}

/* A proof is told at once, but ends no job for the patience, or while a watchdog may yet act. */
static struct finding weigh(const struct wait_graph *graph, const struct cause *cause,
                            duration lasted)
{
    enum hope hope = vertex_at(graph, graph->start)->hope;

    if (hope > HOPE_CLOCK)
        return (struct finding){ .confidence = CONFIDENCE_POSSIBLE };
    if (hope == HOPE_CLOCK || graph->discounts_ticks) {
        duration left = horizon_left(graph);

        return (struct finding){ .confidence = left > 0 ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY,
                                 .likely_in = left == HORIZON_NEVER ? 0 : left };
    }

    duration needed = horizon_find_watchdog(graph, cause).process ? graph->progress->horizon
                                                                  : graph->progress->patience;
    return (struct finding){
        .confidence = hope == HOPE_NONE ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .spared_for = MAX(needed - lasted, 0),
    };
}

/* Whether some GPU was working when last read, or is still being asked what it does in this stall.
 */
static bool awaits_device(const struct wait_graph *graph, duration lasted)
{
    const struct progress *progress = graph->progress;

    VEC_EACH (process, &graph->snapshot->processes) {
        bool is_fresh =
            process->devices.read_at && process->devices.read_at >= progress->now - lasted;

        if (process->devices.is_open && (!is_fresh || device_state(process) == DEVICE_WORKING) &&
            lasted - progress->patience < QUERY_TIME)
            return true;
    }
    return false;
}

static void try_chain(const struct search *search)
{
    const struct wait_graph *graph = search->graph;
    const struct progress *progress = graph->progress;
    enum hope hope = vertex_at(graph, graph->start)->hope;
    duration lasted = graph->discounts_ticks ? progress->stalled_for : progress->quiet_for;

    if (hope == HOPE_ALIVE ||
        (hope != HOPE_NONE && (lasted < progress->patience || awaits_device(graph, lasted))))
        return;

    AUTO(cause_clear) struct cause cause = cause_find(graph, graph->start);
    duration stuck_for = MAX(lasted, still_for(graph, &cause));

    if (cause.culprits.count == 0)
        return;
    if (depends_on_unreadable(graph, graph->start, &cause)) {
        if (!graph->discounts_ticks)
            search->judgement->verdict = VERDICT_UNKNOWN;
    } else if (stuck_for >= progress->patience || !graph->snapshot->scope.proof_waits) {
        struct finding *finding = add_finding(search, &cause, weigh(graph, &cause, stuck_for));

        finding->in_exit = (!graph->discounts_ticks || finding->confidence > CONFIDENCE_POSSIBLE) &&
                           is_stuck_in_exit(search, &cause);
        search->judgement->quiet_for = lasted;
    }
}

/* Something hopeless that the job's end may not depend on. */
static void try_one_off_chain(const struct search *search, size_t start)
{
    const struct wait_graph *graph = search->graph;
    AUTO(cause_clear) struct cause cause = cause_find(graph, start);
    bool is_new = true;
    VEC_EACH (vertex, &cause.culprits)
        is_new &= !search->told[*vertex];
    VEC_EACH (vertex, &cause.chain)
        search->told[*vertex] = true;

    if (is_new && still_for(graph, &cause) >= graph->progress->patience)
        add_finding(search, &cause, (struct finding){ .confidence = CONFIDENCE_POSSIBLE });
}

/* The finding of the whole job is then about to follow, and will say more. */
static bool rests_with_job(const struct progress *progress, const struct thread *thread)
{
    return progress->quiet_for < progress->patience &&
           progress_still_for(progress, thread) - progress->quiet_for < progress->patience / 4;
}

static bool is_candidate(const struct search *search, size_t vertex)
{
    const struct wait_graph *graph = search->graph;
    const struct thread *thread = party_at(graph, vertex).thread;

    return thread && !search->told[vertex] && vertex_at(graph, vertex)->hope <= HOPE_INTERRUPTION &&
           progress_still_for(graph->progress, thread) >= graph->progress->patience &&
           !rests_with_job(graph->progress, thread) &&
           search->judgement->findings.count < MAX_FINDINGS;
}

static void try_off_chain(const struct search *search, size_t start)
{
    const struct wait_graph *graph = search->graph;

    for (size_t vertex = 0; vertex < graph->parties.count; vertex++) {
        if (is_candidate(search, vertex) && cause_is_deadlocked(graph, vertex))
            try_one_off_chain(search, vertex);
    }

    /* A shell that waits for any child may be waiting for another than the hopeless one. */
    vertex_vec chain = graph_walk(&graph->solved, start, BOND_SHARED);
    VEC_EACH (vertex, &chain) {
        struct party party = party_at(graph, *vertex);
        const struct vertex *process = vertex_at(graph, *vertex);

        if (party.process && !party.thread && process->hope <= HOPE_INTERRUPTION &&
            process->edges.count > 0 && is_candidate(search, process->edges.items->to))
            try_one_off_chain(search, *vertex);
    }
    VEC_FREE(&chain);
}

void hangs_find(struct judgement *judgement, const struct snapshot *snapshot,
                const struct progress *progress)
{
    AUTO(wait_graph_clear) struct wait_graph graph;
    wait_graph_build(&graph, snapshot, progress);

    size_t start = graph.start;
    if (start == NO_VERTEX)
        return;

    AUTO_FREE bool *told = alloc_zeroed(graph.solved.vertices.count, sizeof *told);
    const struct search search = { judgement, &graph, told };
    try_chain(&search);
    try_off_chain(&search, start);
    if (judgement->findings.count == 0 && judgement->verdict != VERDICT_UNKNOWN &&
        progress_has_stalled(progress, progress->patience)) {
        wait_graph_discount_ticks(&graph);
        try_chain(&search);
    }
    if (judgement->findings.count > 0)
        judgement->verdict = verdict_for(judgement->findings.items->confidence);
}
