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
#include "worker/environment.h"

#define INTERVAL (SECOND / 4)
#define MAX_NAMED 8

#define ADVICE_TO_TIDY "Make the job wait for what it starts, or end it, before it exits."

static const struct {
    enum confidence confidence;
    const char *evidence, *advice;
    const char *reprieve; /* why --kill spares them, or NULL */
} ties[] = {
    [LEFTOVER_UNKILLABLE] = { CONFIDENCE_CERTAIN, "it has outlived the scheduler's SIGKILL",
                              "End its tracer, or mend the file system or device that it waits "
                              "for.",
                              "another signal would not help" },
    [LEFTOVER_TRACKED] = { CONFIDENCE_CERTAIN, "it has the job's group id or is in its cgroup",
                           ADVICE_TO_TIDY, NULL },
    [LEFTOVER_HINTED] = { CONFIDENCE_LIKELY,
                          "it is an orphan with the job's id in its environment, and its owner "
                          "has "
                          "no other job on this node",
                          ADVICE_TO_TIDY, NULL },
    [LEFTOVER_DOUBTFUL] = { CONFIDENCE_POSSIBLE,
                            "it is an orphan with the job's id in its environment, which is only "
                            "a "
                            "hint: its owner has another job on this node",
                            ADVICE_TO_TIDY, "it could belong to another job of the same user" },
};

static char *describe(const struct node_process *process)
{
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", process->pid);
    pid_t tracer = status ? (pid_t)proc_number(status, "TracerPid:", 10) : 0;
    AUTO_FREE char *hold = tracer ? alloc_format(", held by its tracer %d", tracer) : NULL;

    return alloc_format("%s (%d) is in state %c%s", process->stat.name, process->pid,
                        process->stat.state, hold ?: "");
}

static void add_finding(const struct node_jobs *node, const struct leftovers *leftovers,
                        struct report *report)
{
    const struct job *job = &leftovers->entry->job;
    size_t others = job->listed.count - 1;
    AUTO_FREE char *what = others ? alloc_format("and %zu more process%s have outlived the job",
                                                 others, others == 1 ? "" : "es")
                                  : alloc_string("has outlived the job");
    struct finding *finding = event_add(report, FINDING_LEFTOVER, job->root, what);

    finding->confidence = ties[leftovers->tie].confidence;
    finding->advice = alloc_string(ties[leftovers->tie].advice);
    VEC_PUSH(&finding->evidence, alloc_string(ties[leftovers->tie].evidence));
    for (size_t i = 0; i < job->listed.count && i < MAX_NAMED; i++)
        VEC_PUSH(&finding->evidence, describe(node_process(node, job->listed.items[i].pid)));
}

static void remove_leftovers(const struct act_settings *act, const struct leftovers *leftovers,
                             const struct report *report)
{
    AUTO_FREE char *name = status_name_job(report);
    pid_vec survivors = { 0 };

    if (ties[leftovers->tie].reprieve) {
        diag_say("%s: not ended: %s", name, ties[leftovers->tie].reprieve);
        return;
    }
    if (ties[leftovers->tie].confidence < act->kill)
        return;
    diag_say("%s: ending what is left with signal %d (%s)", name, act->signal,
             strsignal(act->signal));
    job_kill(&leftovers->entry->job, act->signal, act->kill_after, &survivors);
    if (survivors.count)
        diag_say("%s: cannot end process %d: it is stuck in the kernel, or is another user's", name,
                 survivors.items[0]);
    VEC_FREE(&survivors);
}

static bool claims_job(const struct node_process *process, const struct node_job *entry)
{
    AUTO(job_clear) struct job alone = { .extent = JOB_LISTED, .root = process->pid };
    struct id_variables names = { .id = entry->scheduler->env.id };

    VEC_PUSH(&alone.listed, (struct job_member){ .pid = process->pid });
    return strcmp(environment_read_overrides(&alone, names).job_id, entry->identity.id) == 0;
}

void leftover_examine(struct epilog *epilog)
{
    struct watch_settings settings = epilog->watch;
    struct leftovers leftovers;

    if (!leftovers_find(&epilog->node, claims_job, &leftovers))
        return;

    /*
     * With the watcher itself as the root, the looks go on whichever of them ends, or is a zombie.
     */
    struct job view = leftovers.entry->job;
    job_set_root(&view, getpid());
    settings.interval = INTERVAL;
    settings.patience = DURATION_MAX;

    struct watch *watch = epilog_watch(leftovers.entry, &view, &settings);
    struct report *report = watch_report(watch);
    if (!report->snapshot.job.user)
        report->snapshot.job.user = watch_name_user(leftovers.entry->owner);
    watch_look(watch, LOOK_JUDGE);
    usleep(INTERVAL / MICROSECOND);
    watch_look(watch, LOOK_STACKS);
    if (report->snapshot.processes.count) {
        add_finding(&epilog->node, &leftovers, report);
        epilog_publish(epilog, leftovers.entry, report);
    }
    if (epilog->act.kill && report->judgement.findings.count)
        remove_leftovers(&epilog->act, &leftovers, report);
    watch_free(watch);
}
