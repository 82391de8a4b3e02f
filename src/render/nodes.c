#include "render/nodes.h"

#include "base/alloc.h"
#include "base/labels.h"
#include "judge/judge.h"

struct report nodes_report(const struct report *parts, size_t count, const struct policy *policy)
{
    AUTO_FREE struct node_state *nodes = alloc_zeroed(count, sizeof *nodes);
    AUTO(labels_clear) struct labels hosts = { 0 };
    struct report whole;

    report_init(&whole);
    for (size_t i = 0; i < count; i++) {
        const struct snapshot *snapshot = &parts[i].snapshot;

        nodes[i] = (struct node_state){ snapshot, &parts[i].judgement };
        labels_add(&hosts, snapshot->host);
        if (snapshot->time.tv_sec > whole.snapshot.time.tv_sec)
            whole.snapshot.time.tv_sec = snapshot->time.tv_sec;
    }
    whole.snapshot.version = alloc_string(PACKAGE_VERSION);
    whole.snapshot.host = labels_fold(&hosts, LABELS_AS_HOSTS);
    whole.snapshot.job = job_identity_copy_names(&parts->snapshot.job);
    whole.judgement = judge(nodes, count, policy);
    return whole;
}
