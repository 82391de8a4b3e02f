/*
 * A snapshot is a report without the judgement, and with what a report leaves out. It may come from
 * a node that a job has taken over, so the reader checks all that the judge relies on.
 */
#include "format/snapshot.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "format/encode.h"
#include "format/ids.h"
#include "format/upgrade.h"

char *snapshot_encode(const struct snapshot *snapshot)
{
    return encode_document(&snapshot_document, &(struct report){ .snapshot = *snapshot });
}

static void check_consistency(const struct field *processes, const struct snapshot *snapshot)
{
    AUTO_VEC pid_vec tids = { 0 };
    duration latest = MAX(snapshot->history.active_at, snapshot->files.changed_at);
    size_t tasks = 0;

    VEC_EACH (process, &snapshot->processes) {
        if (process > snapshot->processes.items && process[-1].pid == process->pid)
            field_fail(processes, "has process %d twice", process->pid);
        tasks += process->tasks.count;
        VEC_EACH (thread, &process->threads) {
            VEC_PUSH(&tids, thread->tid);
            latest = MAX(latest, MAX(thread->history.woke_at, thread->history.progressed_at));
        }
    }

    size_t threads = tids.count;
    ids_sort(&tids);
    if (tids.count < threads)
        field_fail(processes, "has a thread twice");
    if (threads + tasks > SNAPSHOT_MAX_THREADS)
        field_fail(processes, "has more threads and tasks than the limit of %d",
                   SNAPSHOT_MAX_THREADS);
    if (latest > snapshot->history.now)
        field_fail(processes, "has a time that is later than now_ns");
}

const struct document snapshot_document = {
    .name = "snapshot",
    .carrier = IN_SNAPSHOT,
    .format = SNAPSHOT_FORMAT,
    .writers = "--format snapshot or --snapshots",
    .reader = "judge",
    .upgrade = upgrade_snapshot,
    .check = check_consistency,
};
