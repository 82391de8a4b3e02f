#include "epilog/leftover.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "job/kill.h"
#include "judge/event.h"
#include "render/status.h"
#include "sched/leftovers.h"

#define INTERVAL (SECOND / 4)
#define MAX_NAMED 8

#define ADVICE_TO_TIDY "Make the job wait for what it starts, or end it, before it exits."

static const struct {
    enum confidence confidence;
    const char *evidence, *advice;
    const char *reprieve; /* why --kill spares them, or NULL */
} ties[] = {
    [REMAINS_UNKILLABLE] = { CONFIDENCE_CERTAIN, "it has outlived the scheduler's SIGKILL",
                             "End its tracer, or mend the file system or device that it waits for.",
                             "another signal would not help" },
    [REMAINS_TRACKED] = { CONFIDENCE_CERTAIN, "it has the job's group id or is in its cgroup",
                          ADVICE_TO_TIDY, NULL },
    [REMAINS_HINTED] = { CONFIDENCE_LIKELY,
                         "it is an orphan with the job's id in its environment, and its owner has "
                         "no other job on this node",
                         ADVICE_TO_TIDY, NULL },
    [REMAINS_DOUBTFUL] = { CONFIDENCE_POSSIBLE,
                           "it is an orphan with the job's id in its environment, which is only a "
                           "hint: its owner has another job on this node",
                           ADVICE_TO_TIDY, "it could belong to another job of the same user" },
};

static char *describe(const struct census_process *process)
{
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", process->pid);
    pid_t tracer = status ? (pid_t)proc_number(status, "TracerPid:", 10) : 0;
    AUTO_FREE char *hold = tracer ? alloc_format(", held by its tracer %d", tracer) : NULL;

    return alloc_format("%s (%d) is in state %c%s", process->stat.name, process->pid,
                        process->stat.state, hold ?: "");
}

static void add_finding(const struct census *census, const struct remains *remains,
                        struct report *report)
{
    const struct job *job = &remains->entry->job;
    size_t others = job->listed.count - 1;
    AUTO_FREE char *what = others ? alloc_format("and %zu more process%s have outlived the job",
                                                 others, others == 1 ? "" : "es")
                                  : alloc_string("has outlived the job");
    struct finding *finding = event_add(report, FINDING_LEFTOVER, job->root, what);

    finding->confidence = ties[remains->tie].confidence;
    finding->advice = alloc_string(ties[remains->tie].advice);
    VEC_PUSH(&finding->evidence, alloc_string(ties[remains->tie].evidence));
    for (size_t i = 0; i < job->listed.count && i < MAX_NAMED; i++)
        VEC_PUSH(&finding->evidence, describe(census_process(census, job->listed.items[i].pid)));
}

static void remove_remains(const struct act_settings *act, const struct remains *remains,
                           const struct report *report)
{
    AUTO_FREE char *name = roll_name_job(report);
    pid_vec survivors = { 0 };

    if (ties[remains->tie].reprieve) {
        diag_say("%s: not ended: %s", name, ties[remains->tie].reprieve);
        return;
    }
    if (ties[remains->tie].confidence < act->kill)
        return;
    diag_say("%s: ending what is left with signal %d (%s)", name, act->signal,
             strsignal(act->signal));
    end_job(&remains->entry->job, act->signal, act->kill_after, &survivors);
    if (survivors.count)
        diag_say("%s: cannot end process %d: it is stuck in the kernel, or is another user's", name,
                 survivors.items[0]);
    VEC_FREE(&survivors);
}

void leftover_examine(struct parting *parting)
{
    struct watch_settings settings = parting->watch;
    struct remains remains;

    if (!remains_find(&parting->census, &remains))
        return;

    /*
     * With the watcher itself as the root, the looks go on whichever of them ends, or is a zombie.
     */
    struct job view = remains.entry->job;
    job_set_root(&view, getpid());
    settings.interval = INTERVAL;
    settings.patience = DURATION_MAX;

    struct watch *watch = parting_watch(remains.entry, &view, &settings);
    struct report *report = watch_report(watch);
    if (!report->job.user)
        report->job.user = watch_name_user(remains.entry->owner);
    watch_look(watch, LOOK_JUDGE);
    usleep(INTERVAL / MICROSECOND);
    watch_look(watch, LOOK_STACKS);
    if (report->snapshot.processes.count) {
        add_finding(&parting->census, &remains, report);
        parting_publish(parting, remains.entry, report);
    }
    if (parting->act.kill && report->findings.count)
        remove_remains(&parting->act, &remains, report);
    watch_free(watch);
}
