#include "judge/event.h"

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
    return VEC_PUSH(&report->judgement.findings, finding);
}

static const char *advise(const struct report *report)
{
    if (report->judgement.findings.count)
        return "See the finding above.";
    if (report->judgement.verdict == VERDICT_WORKING)
        return "It was still working. If it reached its time limit, ask for more time, or see in "
               "the report's stacks whether it was going round in circles.";
    return "The report shows what each thread was waiting for, as far as that could be read.";
}

void event_add_termination(struct report *report, pid_t pid)
{
    const char *advice = advise(report);
    struct finding *finding =
        event_add(report, FINDING_TERMINATED, pid, "is being killed by the scheduler");

    finding->advice = alloc_string(advice);
    VEC_PUSH(&finding->evidence, alloc_format("the verdict before the kill was %s",
                                              verdict_names.items[report->judgement.verdict]));
}
