#include "judge/judge.h"

#include "base/alloc.h"
#include "judge/event.h"
#include "judge/hangs.h"
#include "judge/limits.h"
#include "judge/no_progress.h"
#include "judge/nodes.h"

static struct judgement judge_threads(const struct node_state *node, const struct policy *policy)
{
    const struct snapshot *snapshot = node->snapshot;
    const struct judgement none = { 0 }, *earlier = node->earlier ?: &none;

    if (snapshot->depth == DEPTH_NONE)
        return judgement_copy(earlier);

    const struct progress progress = progress_measure(snapshot, policy->patience);
    struct judgement judgement = {
        .verdict = progress.active ? VERDICT_WORKING : VERDICT_WAITING,
        .quiet_for = progress.quiet_for,
    };

    if (snapshot->history.suspended)
        return judgement;
    if (snapshot->depth > DEPTH_COUNTERS) {
        hangs_find(&judgement, snapshot, &progress);
        limits_weigh(&judgement, snapshot);
        no_progress_weigh(&judgement, snapshot, policy->patience);
    } else if (earlier->findings.count > 0) {
        judgement = judgement_copy(earlier);
        judgement.quiet_for = progress.quiet_for;
    }
    return judgement;
}

static struct judgement judge_node(const struct node_state *node, const struct policy *policy)
{
    struct judgement judgement = judge_threads(node, policy);

    event_weigh(&judgement, node->snapshot);
    return judgement;
}

struct judgement judge(const struct node_state *nodes, size_t count, const struct policy *policy)
{
    if (count == 1)
        return judge_node(nodes, policy);

    AUTO_FREE struct report *parts = alloc_zeroed(count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] =
            (struct report){ *nodes[i].snapshot, .judgement = judge_node(&nodes[i], policy) };

    struct judgement whole = nodes_combine(parts, count);
    for (size_t i = 0; i < count; i++)
        judgement_clear(&parts[i].judgement);
    return whole;
}
