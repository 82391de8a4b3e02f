#include "watch/event.h"

#include "base/alloc.h"
#include "base/hash.h"

struct finding *event_add(struct report *report, enum finding_kind kind, pid_t pid,
                          const char *what)
{
    const struct process *subject = snapshot_process(&report->snapshot, pid);
    const char *name = subject ? subject->name : "the job";
    struct finding finding = {
        .kind = kind,
        .confidence = CONFIDENCE_CERTAIN,
        .fingerprint = hash_string(hash_string(HASH_START, finding_kind_names.items[kind]), name),
        .summary = alloc_format("%s (%d) %s", name, pid, what),
    };

    THREAD_EACH (process, thread, &report->snapshot) {
        if (thread->state == THREAD_ACTIVE)
            VEC_PUSH(&finding.threads, thread->tid);
    }
    if (subject && !finding.threads.count)
        VEC_PUSH(&finding.threads, pid);
    finding.culprits = finding.threads.count;
    return VEC_PUSH(&report->findings, finding);
}
