#include "judge/event.h"

#include "base/alloc.h"
#include "judge/blame.h"
#include "judge/crash.h"
#include "judge/fingerprint.h"

#define MAX_LEFTOVERS_NAMED 8
#define ADVICE_TO_TIDY "Make the job wait for what it starts, or end it, before it exits."

/* It blames the threads that are using the CPU, or else the event's process. */
static struct finding make_finding(const struct snapshot *snapshot, enum finding_kind kind,
                                   const char *what, const char *advice)
{
    pid_t pid = snapshot->event.pid;
    const struct process *subject = snapshot_process(snapshot, pid);
    const char *name = subject ? subject->name : "the job";
    struct finding finding = {
        .kind = kind,
        .confidence = CONFIDENCE_CERTAIN,
        .summary = alloc_format("%s (%d) %s", name, pid, what),
        .advice = alloc_string(advice),
    };

    THREAD_EACH (process, thread, snapshot) {
        if (thread->state == THREAD_ACTIVE)
            VEC_PUSH(&finding.threads, thread->tid);
    }
    if (subject && !finding.threads.count)
        VEC_PUSH(&finding.threads, pid);
    finding.culprits = finding.threads.count;
    return finding;
}

/* The words for a job that is cut short. */
struct ending {
    enum finding_kind kind;
    const char *moment;
    const char *if_hung, *if_working, *otherwise; /* advice */
};

static const struct ending timeout = {
    FINDING_TIMEOUT,
    "at the limit",
    "More time is unlikely to help: see the finding above.",
    "It was still working. Give it a longer --timeout, or see in the report's stacks whether it "
    "was going round in circles.",
    "The report shows what each thread was waiting for. If that is as it should be, give the job "
    "a longer --timeout.",
};

static const struct ending termination = {
    FINDING_TERMINATED,
    "before the kill",
    "See the finding above.",
    "It was still working. If it reached its time limit, ask for more time, or see in the "
    "report's stacks whether it was going round in circles.",
    "The report shows what each thread was waiting for, as far as that could be read.",
};

static void add_ending(struct judgement *judgement, const struct snapshot *snapshot,
                       const struct ending *ending, const char *what)
{
    const char *advice = judgement->findings.count               ? ending->if_hung
                         : judgement->verdict == VERDICT_WORKING ? ending->if_working
                                                                 : ending->otherwise;
    struct finding finding = make_finding(snapshot, ending->kind, what, advice);

    if (judgement->findings.count > 0)
        finding_copy_blame(&finding, judgement->findings.items);
    else
        blame_job(&finding, snapshot);
    finding.fingerprint = fingerprint_event(&finding, snapshot);
    blame_lead_summary(&finding);
    VEC_PUSH(&finding.evidence, alloc_format("the verdict %s was %s", ending->moment,
                                             verdict_names.items[judgement->verdict]));
    VEC_PUSH(&judgement->findings, finding);
}

/* An exit that still works may be writing the results. */
static bool is_stuck_in_exit(const struct judgement *judgement, const struct snapshot *snapshot)
{
    const struct process *root = snapshot_process(snapshot, snapshot->scope.root);

    VEC_EACH (finding, &judgement->findings) {
        if (finding->in_exit)
            return true;
    }
    THREAD_EACH (process, thread, snapshot) {
        if (thread->in_crash_handler)
            return false;
    }
    return root && root->phase != PHASE_RUNNING && judgement->verdict != VERDICT_WORKING &&
           judgement->verdict != VERDICT_UNKNOWN;
}

static void add_timeout(struct judgement *judgement, const struct snapshot *snapshot)
{
    AUTO_FREE char *what = alloc_format("has reached its time limit of %s",
                                        duration_format(snapshot->event.limit).text);
    bool in_exit = is_stuck_in_exit(judgement, snapshot);

    add_ending(judgement, snapshot, &timeout, what);
    judgement->findings.items[judgement->findings.count - 1].in_exit = in_exit;
}

static const struct tie {
    enum confidence confidence;
    const char *evidence, *advice;
} ties[] = {
    [LEFTOVER_UNKILLABLE] = { CONFIDENCE_CERTAIN, "it has outlived the scheduler's SIGKILL",
                              "End its tracer, or mend the file system or device that it waits "
                              "for." },
    [LEFTOVER_TRACKED] = { CONFIDENCE_CERTAIN, "it has the job's group id or is in its cgroup",
                           ADVICE_TO_TIDY },
    [LEFTOVER_HINTED] = { CONFIDENCE_LIKELY,
                          "it is an orphan with the job's id in its environment, and its owner has "
                          "no other job on this node",
                          ADVICE_TO_TIDY },
    [LEFTOVER_DOUBTFUL] = { CONFIDENCE_POSSIBLE,
                            "it is an orphan with the job's id in its environment, which is only a "
                            "hint: its owner has another job on this node",
                            ADVICE_TO_TIDY },
};

static char *describe_leftover(const struct leftover *process)
{
    AUTO_FREE char *hold =
        process->tracer ? alloc_format(", held by its tracer %d", process->tracer) : NULL;

    return alloc_format("%s (%d) is in state %c%s", process->name, process->pid, process->state,
                        hold ?: "");
}

static void add_leftovers(struct judgement *judgement, const struct snapshot *snapshot)
{
    const struct event *event = &snapshot->event;
    const struct tie *tie = &ties[event->tie];
    size_t others = event->leftovers.count - 1;
    AUTO_FREE char *what = others ? alloc_format("and %zu more process%s have outlived the job",
                                                 others, others == 1 ? "" : "es")
                                  : alloc_string("has outlived the job");
    struct finding finding = make_finding(snapshot, FINDING_LEFTOVER, what, tie->advice);

    finding.confidence = tie->confidence;
    blame_job(&finding, snapshot);
    finding.fingerprint = fingerprint_event(&finding, snapshot);
    blame_lead_summary(&finding);
    VEC_PUSH(&finding.evidence, alloc_string(tie->evidence));
    for (size_t i = 0; i < event->leftovers.count && i < MAX_LEFTOVERS_NAMED; i++)
        VEC_PUSH(&finding.evidence, describe_leftover(&event->leftovers.items[i]));
    VEC_PUSH(&judgement->findings, finding);
}

void event_weigh(struct judgement *judgement, const struct snapshot *snapshot)
{
    switch (snapshot->event.kind) {
    case EVENT_NONE:
        break;
    case EVENT_ENDED: /* whatever its threads were doing, it was not stuck for good */
        judgement_clear(judgement);
        judgement->verdict = VERDICT_WORKING;
        break;
    case EVENT_TIMEOUT:
        add_timeout(judgement, snapshot);
        break;
    case EVENT_TERMINATED:
        add_ending(judgement, snapshot, &termination,
                   snapshot->event.signal ? "has been sent SIGTERM, as at a scheduler's time limit"
                                          : "is being killed by the scheduler");
        break;
    case EVENT_LEFTOVER:
        if (snapshot->processes.count > 0)
            add_leftovers(judgement, snapshot);
        break;
    case EVENT_CRASH:
        judgement_clear(judgement);
        judgement->verdict = VERDICT_CRASHED;
        VEC_PUSH(&judgement->findings, crash_finding(snapshot));
        break;
    }
}
