#include "worker/dispatch.h"

#include <errno.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/privilege.h"
#include "sample/access.h"
#include "sample/sample.h"
#include "wait/decode.h"
#include "worker/collect.h"

#define MAX_WARNINGS 16

static void mark_unread(const struct plan *plan, struct process *process, enum stack_gap gap)
{
    VEC_EACH (thread, &process->threads) {
        if (!thread->stack && thread->gap == GAP_NONE &&
            plan_thread(plan, process, thread) >= DETAIL_STACK)
            thread->gap = gap;
    }
}

static struct credentials credentials_of(const struct target *target)
{
    return credentials_choose(target->status, target->memory_fd);
}

/* Under a tight limit on memory, debug files may not fit, and then symbol tables may not. */
static const char *run_worker(struct dispatch *dispatch, struct examination examination,
                              duration deadline)
{
    struct credentials credentials = credentials_of(examination.targets.items);
    const char *failure = collect_results(&dispatch->workers, &examination, &credentials, deadline);

    while (failure == worker_crashed && !examination.avoid_files) {
        examination.avoid_files = !examination.lines;
        examination.lines = false;
        snapshot_warn(dispatch->snapshot,
                      "some frames may lack their %s: the worker that reads them %s",
                      examination.avoid_files ? "names" : "source lines", failure);
        failure = collect_results(&dispatch->workers, &examination, &credentials, deadline);
    }
    return failure;
}

static void run_batch(struct dispatch *dispatch, struct examination *examination, duration deadline)
{
    if (examination->targets.count == 0)
        return;

    const char *failure = run_worker(dispatch, *examination, deadline);
    if (failure)
        snapshot_warn(dispatch->snapshot,
                      "some waits and stacks are missing: the worker that reads them %s", failure);
    VEC_EACH (target, &examination->targets) {
        if (failure)
            mark_unread(&examination->plan, target->process, GAP_LOST);
        target_close(target);
    }
    examination->targets.count = 0;
}

static void examine_all(struct dispatch *dispatch, struct examination *examination,
                        duration deadline)
{
    bool is_privileged = privilege_is_held();

    VEC_EACH (process, &dispatch->snapshot->processes) {
        struct target target;

        /* Without privilege, hangdog sees only what the kernel shows to its user. */
        if (!is_privileged)
            process->sample.readers = (struct readers){ READERS_USER, geteuid() };
        if (!plan_includes(&examination->plan, process))
            continue;

        bool opened = target_open(&target, process);
        if (!opened && errno == EMFILE) {
            run_batch(dispatch, examination, deadline);
            opened = target_open(&target, process);
        }
        if (opened && credentials_of(&target).user == USER_UNAVAILABLE) {
            target_close(&target);
            opened = false;
            errno = EPERM;
        }
        if (!opened) {
            mark_unread(&examination->plan, process,
                        errno == EACCES || errno == EPERM ? GAP_REFUSED : GAP_MOVED);
            continue;
        }
        if (is_privileged)
            credentials_narrow_readers(&process->sample.readers, credentials_of(&target),
                                       target.tid);
        if (examination->targets.count == WORKER_MAX_PROCESSES ||
            (examination->targets.count > 0 &&
             !credentials_may_share(credentials_of(examination->targets.items),
                                    credentials_of(&target))))
            run_batch(dispatch, examination, deadline);
        VEC_PUSH(&examination->targets, target);
    }
    run_batch(dispatch, examination, deadline);
}

static void warn_of_gaps(struct snapshot *snapshot, const struct process *process, enum depth depth)
{
    size_t refused = 0, unsafe = 0, foreign = 0;

    VEC_EACH (thread, &process->threads) {
        if (thread->sample.call.status == CALL_REFUSED && thread_is_live(thread))
            thread->gap = GAP_REFUSED;
        refused += thread->gap == GAP_REFUSED;
        unsafe += thread->gap == GAP_UNSAFE;
        foreign += thread->gap == GAP_FOREIGN;
        if (holders_are_partial(&thread->wait.holders))
            snapshot_warn(snapshot, "the job has too many inherited descriptors to list, so some "
                                    "processes count as holders of every pipe, socket and lock");
    }
    if (foreign > 0 && snapshot->warnings.count < MAX_WARNINGS)
        snapshot_warn(snapshot,
                      "process %d runs 32-bit code, whose waits, stacks and crashes hangdog cannot "
                      "read; it sees only whether each thread runs",
                      process->pid);
    if (refused > 0 && snapshot->warnings.count < MAX_WARNINGS) {
        AUTO_FREE char *why = access_explain_refusal(process->pid);
        snapshot_warn(snapshot, "cannot read process %d: %s", process->pid, why);
    }
    if (process->untranslated && depth >= DEPTH_FRAMES && snapshot->warnings.count < MAX_WARNINGS)
        snapshot_warn(snapshot, "only native frames for process %d: %s", process->pid,
                      process->untranslated);
    if (unsafe > 0 && snapshot->warnings.count < MAX_WARNINGS)
        snapshot_warn(
            snapshot,
            "no stack for %zu running thread%s of process %d: a stop could make a system call "
            "fail; --stop=always takes that risk",
            unsafe, unsafe == 1 ? "" : "s", process->pid);
}

void dispatch_pass(struct dispatch *dispatch, enum depth depth, duration deadline)
{
    struct snapshot *snapshot = dispatch->snapshot;
    struct idle_workers *shared = dispatch->workers.idle, own = { 0 };
    struct examination examination = {
        .snapshot = snapshot,
        .job = dispatch->job,
        .pass = duration_now(),
        .plan = plan_make(snapshot, depth),
        .rules = dispatch->settings.rules,
        .stop = dispatch->settings.stop,
        .tracer = dispatch->settings.tracer,
        .follower = dispatch->settings.follower,
        .crashed = dispatch->crashed,
        .lines = dispatch->settings.lines,
        .exit_of = dispatch->settings.exit_of,
        .locals = dispatch->settings.locals,
        .only_own_lines = dispatch->settings.only_own_lines,
        .debuginfod = dispatch->settings.debuginfod,
    };

    VEC_EACH (process, &snapshot->processes)
        dispatch->is_still &= !process->sample.ran;
    examination.plan.job_is_still = dispatch->is_still && !snapshot->lost_process;
    dispatch->is_still = examination.plan.job_is_still || depth >= DEPTH_SURVEY;

    /*
     * A worker that goes on from batch to batch lists the job's descriptors only once. One that
     * outlived the look would wake the job's file server again when it closed its files.
     */
    bool has_server = sample_begin_serving(snapshot);
    dispatch->workers.idle = shared && !has_server ? shared : &own;
    examine_all(dispatch, &examination, deadline);
    dispatch->workers.idle = shared;
    idle_workers_clear(&own);
    sample_end_serving(snapshot);
    VEC_FREE(&examination.targets);

    VEC_EACH (process, &snapshot->processes) {
        VEC_EACH (thread, &process->threads) {
            if (thread->wait.kind == WAIT_NONE)
                decode_outline(thread);
        }
        warn_of_gaps(snapshot, process, depth);
    }
}
