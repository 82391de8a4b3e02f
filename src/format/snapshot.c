/*
 * A snapshot is a report without the judgement, and with what a report leaves out. It may come from
 * a node that a job has taken over, so the reader checks all that the judge relies on.
 */
#include "format/snapshot.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "format/encode.h"
#include "format/ids.h"
#include "format/members.h"

static const struct names depth_names =
    NAMES([DEPTH_NONE] = "none", [DEPTH_COUNTERS] = "counters", [DEPTH_SPINS] = "spins",
          [DEPTH_ROUTINE] = "routine", [DEPTH_SURVEY] = "survey", [DEPTH_FRAMES] = "frames",
          [DEPTH_STACKS] = "stacks", [DEPTH_CONFIRM] = "confirm");
static const struct names purpose_names =
    NAMES([PURPOSE_TO_END] = "to_end", [PURPOSE_NAMED] = "named", [PURPOSE_UNKNOWN] = "unknown");

/* No command saves the snapshot of a crash or of leftovers. */
static const struct names event_names =
    NAMES([EVENT_ENDED] = "ended", [EVENT_TIMEOUT] = "timeout", [EVENT_TERMINATED] = "terminated");
static const struct names call_status_names =
    NAMES([CALL_RUNNING] = "running", [CALL_BLOCKED] = "blocked", [CALL_FAULTED] = "faulted",
          [CALL_REFUSED] = "refused", [CALL_GONE] = "gone");
static const struct names readers_names = NAMES([READERS_USER] = "user", [READERS_NONE] = "none");
static const struct names reach_names =
    NAMES([REACH_HOLDERS] = "holders", [REACH_JOB] = "job", [REACH_OUTSIDE] = "outside",
          [REACH_OTHER_NODES] = "other_nodes");
static const struct names transport_names =
    NAMES([TRANSPORT_VISIBLE] = "visible", [TRANSPORT_UNKNOWN] = "unknown",
          [TRANSPORT_ADAPTER] = "adapter");
static const struct names holder_kind_names =
    NAMES([HOLDER_THREAD] = "thread", [HOLDER_PROCESS] = "process", [HOLDER_SHARER] = "sharer",
          [HOLDER_ANYONE] = "anyone", [HOLDER_TASK] = "task", [HOLDER_OUTSIDE] = "outside",
          [HOLDER_SET] = "set");

static const struct member look_members[] = {
    MEMBER("depth", struct snapshot, depth, MEMBER_AS_NAME, .names = &depth_names, true),
    MEMBER("root", struct snapshot, scope.root, MEMBER_AS_NUMBER, INT32_MAX, .is_required = true),
    MEMBER_NAME("purpose", struct snapshot, scope.purpose, purpose_names),
    MEMBER_FLAG("script_elsewhere", struct snapshot, scope.script_elsewhere),
    MEMBER_FLAG("brief", struct snapshot, scope.brief),
    MEMBER_FLAG("proof_waits", struct snapshot, scope.proof_waits),
    MEMBER_FLAG("opts_out", struct snapshot, scope.opts_out),
    MEMBER("own_patience_ns", struct snapshot, scope.own_patience, MEMBER_AS_NUMBER,
           .most = DURATION_MAX),
    MEMBER("patience_ns", struct snapshot, history.patience, MEMBER_AS_NUMBER, DURATION_MAX,
           .is_required = true),
    MEMBER_TIME("now_ns", struct snapshot, history.now),
    MEMBER_TIME("read_at_ns", struct snapshot, history.read_at),
    MEMBER_TIME("active_at_ns", struct snapshot, history.active_at),
    MEMBER_TIME("light_since_ns", struct snapshot, history.light_since),
    MEMBER_TIME("recent_since_ns", struct snapshot, history.recent_since),
    MEMBER_FLAG("suspended", struct snapshot, history.suspended),
    MEMBER_NAME("event", struct snapshot, event.kind, event_names),
    MEMBER_TIME("limit_ns", struct snapshot, event.limit),
    { 0 },
};

static const struct member files_members[] = {
    MEMBER_TIME("changed_at_ns", struct file_progress, changed_at),
    MEMBER_TIME("read_at_ns", struct file_progress, read_at),
    MEMBER_FLAG("are_missing", struct file_progress, are_missing),
    MEMBER_ID("samples", struct file_progress, samples),
    { 0 },
};

static const struct member process_members[] = {
    MEMBER_ID("live_tid", struct process, sample.live_tid),
    MEMBER_ID("exiting_thread", struct process, exiting_thread),
    MEMBER_BITS("program_mark", struct process, program_mark),
    MEMBER_NAME("readers", struct process, sample.readers.kind, readers_names),
    MEMBER("reader_uid", struct process, sample.readers.user, MEMBER_AS_NUMBER, .most = UINT32_MAX),
    MEMBER_FLAG("relays", struct process, relays),
    MEMBER_FLAG("has_timer", struct process, has_timer),
    MEMBER_TIME("limit_at_ns", struct process, limit.due_at),
    MEMBER_FLAG("limit_is_detached", struct process, limit.is_detached),
    MEMBER_FLAG("has_lost_child", struct process, lost_child.exists),
    MEMBER_ID("lost_child", struct process, lost_child.pid),
    MEMBER_ID("lost_child_status", struct process, lost_child.status),
    MEMBER_NAME("oom_kills", struct process, lost_child.oom, oom_names),
    MEMBER_FLAG("only_waits", struct process, only_waits),
    MEMBER_FLAG("stopped_by_terminal", struct process, stopped_by_terminal),
    MEMBER_FLAG("has_hidden_child", struct process, has_hidden_child),
    MEMBER_BITS("caught_signals", struct process, caught_signals),
    MEMBER_BITS("reserved_signals", struct process, reserved_signals),
    MEMBER_FLAG("has_unread_tasks", struct process, has_unread_tasks),
    MEMBER_FLAG("has_own_tasks", struct process, history.has_own_tasks),
    MEMBER_FLAG("has_alike_sleepers", struct process, history.has_alike_sleepers),
    MEMBER_BITS("tasks_place", struct process, history.tasks.place),
    MEMBER_TIME("tasks_moved_at_ns", struct process, history.tasks.since),
    MEMBER_TIME("timer_due_at_ns", struct process, history.timer_due_at),
    { 0 },
};

static const struct member thread_members[] = {
    MEMBER_NAME("call_status", struct thread, sample.call.status, call_status_names),
    MEMBER_NAME("duty", struct thread, duty, duty_names),
    MEMBER_FLAG("unknown_version", struct thread, has_unknown_version),
    MEMBER_BITS("spin_mark", struct thread, sample.spin_mark),
    MEMBER_TIME("worked_at_ns", struct thread, history.worked_at),
    MEMBER_TIME("progressed_at_ns", struct thread, history.progressed_at),
    MEMBER_TIME("woke_at_ns", struct thread, history.woke_at),
    MEMBER_TIME("period_ns", struct thread, history.period),
    MEMBER_TIME("stayed_for_ns", struct thread, history.stayed_for),
    MEMBER_TIME("moved_at_ns", struct thread, history.stay.since),
    MEMBER_TIME("reaped_at_ns", struct thread, history.reaped_at),
    MEMBER_BITS("rest_mark", struct thread, history.rest_mark),
    MEMBER_BITS("own_place", struct thread, history.own_place),
    MEMBER_TIME("longest_timeout_ns", struct thread, history.turns.timeout),
    MEMBER_FLAG("has_timed_out", struct thread, history.turns.has_timed_out),
    MEMBER_FLAG("owner_is_new", struct thread, history.owner_is_new),
    MEMBER_ID("still_looks", struct thread, history.still_looks),
    { 0 },
};

static const struct member wait_members[] = {
    MEMBER("reach", struct wait, reach, MEMBER_AS_NAME, .names = &reach_names, true),
    MEMBER_NAME("origin", struct wait, origin, origin_names),
    MEMBER_FLAG("only_peers_are_outside", struct wait, only_peers_are_outside),
    MEMBER_BITS("call_site", struct wait, call_site),
    MEMBER_NAME("transport", struct wait, transport, transport_names),
    MEMBER_TIME("limit_ns", struct wait, limit),
    MEMBER_FLAG("may_time_out", struct wait, may_time_out),
    MEMBER_FLAG("is_managed", struct wait, is_managed),
    MEMBER_TIME("timeout_ns", struct wait, timeout),
    { 0 },
};

static const struct member holder_members[] = {
    MEMBER("kind", struct holder, kind, MEMBER_AS_NAME, .names = &holder_kind_names, true),
    MEMBER_ID("id", struct holder, id),
    MEMBER_BITS("task", struct holder, task),
    MEMBER_ID("group", struct holder, group),
    MEMBER_FLAG("by_channel", struct holder, by_channel),
    MEMBER_FLAG("stray", struct holder, stray),
    { 0 },
};

static const struct member timer_members[] = {
    MEMBER_BITS("wakes", struct timer, wakes),
    MEMBER_TIME("due_ns", struct timer, due),
    MEMBER_TIME("period_ns", struct timer, period),
    { 0 },
};

static void write_wait(cJSON *json, const struct wait *wait)
{
    members_write(json, wait_members, wait);
}

/* A set's id is its index in the snapshot's "holder_sets". */
static void write_holders(cJSON *json, const holder_vec *holders, struct numbering *sets)
{
    cJSON *array = encode_array(json, "holders");

    VEC_EACH (holder, holders) {
        struct holder copy = *holder;

        if (holder->set)
            copy.id = (pid_t)numbering_get(sets, holder->set);
        members_append(array, holder_members, &copy);
    }
}

static void write_thread(cJSON *json, const struct thread *thread)
{
    encode_string(json, "kernel_state", (char[]){ thread->sample.state, '\0' });
    members_write(json, thread_members, thread);
}

static void write_process(cJSON *json, const struct process *process)
{
    cJSON *timers = process->timers.count ? encode_array(json, "timers") : NULL;

    members_write(json, process_members, process);
    VEC_EACH (timer, &process->timers)
        members_append(timers, timer_members, timer);

    cJSON *connections = process->connections.count ? encode_array(json, "connections") : NULL;
    VEC_EACH (mark, &process->connections) {
        AUTO_FREE char *text = alloc_format("%" PRIx64, *mark);
        encode_string(connections, NULL, text);
    }
}

static void write_files(cJSON *json, const struct file_progress *files)
{
    encode_string(json, "paths", files->paths);
    encode_string(json, "fault", files->fault);
    members_write(json, files_members, files);
    encode_places(json, "places", &files->places);
}

char *snapshot_encode(const struct snapshot *snapshot)
{
    static const struct encode_additions additions = { write_process, write_thread, write_wait,
                                                       write_holders };
    cJSON *json = encode_begin(SNAPSHOT_FORMAT, snapshot_document.name, snapshot);

    members_write(json, look_members, snapshot);
    if (snapshot->files.paths)
        write_files(cJSON_AddObjectToObject(json, "progress"), &snapshot->files);
    return encode_finish(json, snapshot, &additions);
}

static void read_wait(const struct field *json, struct wait *wait)
{
    members_read(json, wait_members, wait);
}

static void read_holders(const struct field *json, holder_vec *holders, const holder_set_vec *sets)
{
    struct field array = field_optional(json, "holders");

    FIELD_EACH (item, &array) {
        struct holder holder = { 0 };

        members_read(&item, holder_members, &holder);
        if (holder.kind == HOLDER_SET)
            decode_add_set(holders, field_optional(&item, "id"), sets);
        else
            VEC_PUSH(holders, holder);
    }
    VEC_EACH (holder, holders) {
        if (holder->group > holders->count)
            field_fail(&array, "has more groups than holders");
    }
}

static void read_thread(const struct field *json, struct thread *thread)
{
    thread->sample.state = *(field_string(field_required(json, "kernel_state")) ?: "");
    members_read(json, thread_members, thread);
}

static void read_process(const struct field *json, struct process *process)
{
    struct field timers = field_optional(json, "timers");

    members_read(json, process_members, process);
    FIELD_EACH (item, &timers)
        members_read(&item, timer_members, VEC_PUSH(&process->timers, (struct timer){ 0 }));

    struct field connections = field_optional(json, "connections");
    FIELD_EACH (item, &connections)
        VEC_PUSH(&process->connections, field_hex(item));
}

static void read_files(const struct field *json, struct file_progress *files)
{
    files->paths = alloc_string_or_null(field_string(field_optional(json, "paths")));
    files->fault = alloc_string_or_null(field_string(field_optional(json, "fault")));
    members_read(json, files_members, files);
    decode_places(field_optional(json, "places"), &files->places);
}

static void check_consistency(const struct field *json, const struct snapshot *snapshot)
{
    struct field processes = field_optional(json, "processes");
    AUTO(ids_clear) pid_vec tids = { 0 };
    duration latest = MAX(snapshot->history.active_at, snapshot->files.changed_at);
    size_t tasks = 0;

    VEC_EACH (process, &snapshot->processes) {
        if (process > snapshot->processes.items && process[-1].pid == process->pid)
            field_fail(&processes, "has process %d twice", process->pid);
        tasks += process->tasks.count;
        VEC_EACH (thread, &process->threads) {
            VEC_PUSH(&tids, thread->tid);
            latest = MAX(latest, MAX(thread->history.woke_at, thread->history.progressed_at));
        }
    }

    size_t threads = tids.count;
    ids_sort(&tids);
    if (tids.count < threads)
        field_fail(&processes, "has a thread twice");
    if (threads + tasks > SNAPSHOT_MAX_THREADS)
        field_fail(&processes, "has more threads and tasks than the limit of %d",
                   SNAPSHOT_MAX_THREADS);
    if (latest > snapshot->history.now)
        field_fail(&processes, "has a time that is later than now_ns");
}

static void read_snapshot(const struct field *json, struct report *report)
{
    static const struct decode_additions additions = { read_process, read_thread, read_wait,
                                                       read_holders };
    struct snapshot *snapshot = &report->snapshot;
    struct field files = field_optional(json, "progress");

    members_read(json, look_members, snapshot);
    read_files(&files, &snapshot->files);
    snapshot->event.pid = snapshot->scope.root;
    decode_snapshot(json, snapshot, &additions);
    check_consistency(json, snapshot);
}

const struct document snapshot_document = {
    .name = "snapshot",
    .format = SNAPSHOT_FORMAT,
    .writers = "--format snapshot or --snapshots",
    .reader = "judge",
    .read = read_snapshot,
    .keeps_bytes = true,
};
