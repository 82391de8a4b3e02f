#include "format/state.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "format/decode.h"
#include "format/encode.h"
#include "format/members.h"

/* Counters must be exact, so all are hexadecimal. The keys are those that release 0.1.0 wrote. */
#define UP_TO(key, type, path, most)                                                               \
    MEMBER(key, type, path, MEMBER_AS_HEX, most, .is_required = true)
#define BITS(key, type, path) UP_TO(key, type, path, UINT64_MAX)
#define COUNT(key, type, path) UP_TO(key, type, path, MEMBER_SAFE_MOST)

static const struct member state_members[] = {
    COUNT("examined_at", struct sweep_state, examined_at),
    COUNT("patience", struct sweep_state, patience),
    COUNT("wished", struct sweep_state, own_patience),
    UP_TO("verdict", struct sweep_state, verdict, VERDICT_HUNG),
    { 0 },
};

static const struct member actions_members[] = {
    UP_TO("told_blind", struct actions, printed_unknown, true),
    MEMBER_NAME("action", struct actions, action, action_names),
    MEMBER("warned_at", struct actions, warned_at, MEMBER_AS_HEX, .most = MEMBER_SAFE_MOST),
    MEMBER_BITS("warned_of", struct actions, warned_of),
    MEMBER_FLAG("warned_of_end", struct actions, was_warned_of_end),
    MEMBER_NAME("told_ending", struct actions, told_ending, action_names),
    MEMBER_FLAG("kept", struct actions, is_kept),
    MEMBER("consulted_at", struct actions, consulted_at, MEMBER_AS_HEX, .most = MEMBER_SAFE_MOST),
    MEMBER_FLAG("unanswered", struct actions, was_unanswered),
    MEMBER_TIME("outage", struct actions, outage),
    MEMBER_BITS("left_alone_for", struct actions, left_alone_for),
    MEMBER_BITS("ledger_seen_at", struct actions, ledger.seen_at),
    MEMBER_TIME("ledger_written_until", struct actions, ledger.written_until),
    { 0 },
};

static const struct member history_members[] = {
    COUNT("now", struct job_history, now),
    COUNT("active_at", struct job_history, active_at),
    COUNT("read_at", struct job_history, read_at),
    UP_TO("suspended", struct job_history, suspended, true),
    MEMBER_TIME("looked_at", struct job_history, looked_at),
    MEMBER_TIME("light_since", struct job_history, light_since),
    { 0 },
};

static const struct member finding_members[] = {
    BITS("fingerprint", struct finding_actions, fingerprint),
    UP_TO("announced", struct finding_actions, announced, CONFIDENCE_CERTAIN),
    UP_TO("printed", struct finding_actions, printed, CONFIDENCE_CERTAIN),
    UP_TO("spared", struct finding_actions, spared, true),
    UP_TO("hooked", struct finding_actions, hooked, true),
    UP_TO("killed", struct finding_actions, killed, true),
    MEMBER_FLAG("hook_awaits_end", struct finding_actions, hook_awaits_end),
    MEMBER_FLAG("hook_awaits_step", struct finding_actions, hook_awaits_step),
    MEMBER("held", struct finding_actions, held, MEMBER_AS_NUMBER, .most = HOLD_DRY_END),
    { 0 },
};

static const struct member process_members[] = {
    UP_TO("pid", struct process, pid, INT32_MAX),
    COUNT("sample.start_time", struct process, sample.start_time),
    BITS("sample.cpu", struct process, sample.cpu),
    UP_TO("may_spin", struct process, may_spin, true),
    BITS("pulse", struct process, shared_memory_hash),
    MEMBER_FLAG("never_spins", struct process, never_spins),
    MEMBER_BITS("sample.tcp_bytes", struct process, sample.tcp_bytes),
    MEMBER_TIME("history.load", struct process, history.load),
    MEMBER_TIME("history.timer_due_at", struct process, history.timer_due_at),
    MEMBER_FLAG("history.has_own_tasks", struct process, history.has_own_tasks),
    MEMBER_FLAG("history.has_alike_sleepers", struct process, history.has_alike_sleepers),
    MEMBER_BITS("history.tasks.place", struct process, history.tasks.place),
    MEMBER_TIME("history.tasks.since", struct process, history.tasks.since),
    MEMBER_BITS("history.tasks.other", struct process, history.tasks.other),
    MEMBER_TIME("history.tasks.other_since", struct process, history.tasks.other_since),
    { 0 },
};

static const struct member thread_members[] = {
    UP_TO("tid", struct thread, tid, INT32_MAX),
    UP_TO("role", struct thread, role, ROLE_FINALIZER),
    MEMBER_NAME("duty", struct thread, duty, duty_names),
    COUNT("sample.start_time", struct thread, sample.start_time),
    COUNT("sample.counters.on_cpu", struct thread, sample.counters.on_cpu),
    COUNT("sample.counters.queued", struct thread, sample.counters.queued),
    COUNT("sample.counters.runs", struct thread, sample.counters.runs),
    BITS("sample.io_bytes", struct thread, sample.io_bytes),
    COUNT("sample.reaped_faults", struct thread, sample.reaped_faults),
    BITS("sample.last_wait.number", struct thread, sample.last_wait.number),
    BITS("sample.last_wait.args[0]", struct thread, sample.last_wait.args[0]),
    BITS("sample.last_wait.sp", struct thread, sample.last_wait.sp),
    BITS("sample.last_wait.pc", struct thread, sample.last_wait.pc),
    UP_TO("sample.nudged", struct thread, sample.was_stopped, true),
    BITS("sample.spin_mark", struct thread, sample.spin_mark),
    COUNT("history.worked_at", struct thread, history.worked_at),
    COUNT("history.stirred_at", struct thread, history.progressed_at),
    COUNT("history.woke_at", struct thread, history.woke_at),
    COUNT("history.period", struct thread, history.period),
    UP_TO("history.still_looks", struct thread, history.still_looks, UINT32_MAX),
    UP_TO("history.was_runnable", struct thread, history.was_runnable, true),
    COUNT("history.window_start", struct thread, history.window_start),
    COUNT("history.window.on_cpu", struct thread, history.window.on_cpu),
    COUNT("history.window.queued", struct thread, history.window.queued),
    COUNT("history.window.runs", struct thread, history.window.runs),
    MEMBER_BITS("history.window_preemptions", struct thread, history.window_preemptions),
    MEMBER_BITS("sample.preemptions", struct thread, sample.preemptions),
    BITS("history.spin_mark", struct thread, history.spin_mark),
    MEMBER_BITS("sample.call_bytes", struct thread, sample.call_bytes),
    MEMBER_BITS("sample.sleeps", struct thread, sample.sleeps),
    MEMBER_TIME("sample.sleeps_counted_at", struct thread, sample.sleeps_counted_at),
    MEMBER_TIME("history.stayed_for", struct thread, history.stayed_for),
    MEMBER_BITS("history.stay.place", struct thread, history.stay.place),
    MEMBER_TIME("history.stay.since", struct thread, history.stay.since),
    MEMBER_BITS("history.stay.other", struct thread, history.stay.other),
    MEMBER_TIME("history.stay.other_since", struct thread, history.stay.other_since),
    MEMBER_TIME("history.turns.timeout", struct thread, history.turns.timeout),
    MEMBER_TIME("history.turns.began_after", struct thread, history.turns.began_after),
    MEMBER_TIME("history.turns.seen_at", struct thread, history.turns.seen_at),
    MEMBER_FLAG("history.turns.was_early", struct thread, history.turns.was_early),
    MEMBER_FLAG("history.turns.has_timed_out", struct thread, history.turns.has_timed_out),
    MEMBER_TIME("history.reaped_at", struct thread, history.reaped_at),
    MEMBER_BITS("history.rest_mark", struct thread, history.rest_mark),
    MEMBER_BITS("history.own_place", struct thread, history.own_place),
    MEMBER_BITS("sample.user_ticks", struct thread, sample.user_ticks),
    MEMBER_BITS("sample.system_ticks", struct thread, sample.system_ticks),
    MEMBER_FLAG("sample.may_yield", struct thread, sample.may_yield),
    { 0 },
};

static void write_processes(cJSON *array, const struct snapshot *snapshot)
{
    VEC_EACH (process, &snapshot->processes) {
        cJSON *object = members_append(array, process_members, process);
        cJSON *threads = encode_array(object, "threads");

        encode_string(object, "runtime", process->runtime);
        VEC_EACH (thread, &process->threads)
            members_append(threads, thread_members, thread);
    }
}

/* The job and its findings are kept as a report with no processes. */
static char *encode_heading(const struct report *report)
{
    struct report heading = *report;

    heading.snapshot.processes.count = 0;
    heading.snapshot.warnings = (string_vec){ 0 };
    return encode_report(&heading);
}

char *state_encode(const struct sweep_state *state, const struct actions *actions,
                   const struct report *report)
{
    AUTO_FREE char *heading = encode_heading(report);
    cJSON *json = alloc_checked(cJSON_CreateObject());

    alloc_checked(cJSON_AddNumberToObject(json, "format", STATE_FORMAT));
    members_write(json, state_members, state);
    members_write(json, actions_members, actions);
    members_write(json, history_members, &report->snapshot.history);
    encode_string(json, "report_path", actions->report_path);
    encode_string(json, "owner_path", actions->owner_path);
    encode_string(json, "ledger_path", actions->ledger.path);
    encode_string(json, "ledger_hang", actions->ledger.hang);
    encode_string(json, "ledger_owed", actions->ledger.owed);
    alloc_checked(cJSON_AddRawToObject(json, "heading", heading));

    cJSON *witnesses = encode_array(json, "witnesses");
    VEC_EACH (mark, &actions->witnesses) {
        AUTO_FREE char *hex = alloc_format("%" PRIx64, *mark);
        encode_string(witnesses, NULL, hex);
    }

    cJSON *findings = encode_array(json, "memos");
    VEC_EACH (done, &actions->findings)
        members_append(findings, finding_members, done);
    write_processes(encode_array(json, "processes"), &report->snapshot);

    char *text = alloc_checked(cJSON_PrintUnformatted(json));
    cJSON_Delete(json);
    return text;
}

static void read_processes(const struct field *top, struct snapshot *snapshot)
{
    struct field processes = field_required(top, "processes");

    FIELD_EACH (item, &processes) {
        struct process *process =
            VEC_PUSH(&snapshot->processes, (struct process){ .rank = NO_RANK });
        struct field threads = field_required(&item, "threads");

        members_read(&item, process_members, process);
        process->runtime =
            catalog_string(snapshot->catalog, field_string(field_optional(&item, "runtime")));
        FIELD_EACH (entry, &threads)
            members_read(&entry, thread_members, VEC_PUSH(&process->threads, (struct thread){ 0 }));
    }
    snapshot_sort(snapshot);
}

static void read_heading(const struct field *top, struct report *report)
{
    struct field heading = field_required(top, "heading");
    size_t line = 0;

    if (!heading.json)
        return;

    AUTO_FREE char *text = alloc_checked(cJSON_PrintUnformatted(heading.json));
    AUTO_FREE char *fault = decode(&report_document, text, strlen(text), report, &line);
    if (fault)
        field_fail(&heading, "is no report: %s", fault);
}

char *state_decode(const char *text, struct sweep_state *state, struct actions *actions,
                   struct report *report)
{
    char *fault = NULL;
    cJSON *json = cJSON_Parse(text);
    struct field top = { .json = json, .fault = &fault };

    if (!cJSON_IsObject(json))
        fault = alloc_string("it is not a JSON object");
    else if (field_natural(field_required(&top, "format")) != STATE_FORMAT)
        alloc_replace(&fault, alloc_format("it is not of format %d", STATE_FORMAT));

    struct field findings = field_required(&top, "memos");
    members_read(&top, state_members, state);
    members_read(&top, actions_members, actions);
    members_read(&top, history_members, &report->snapshot.history);
    actions->report_path = alloc_string_or_null(field_string(field_optional(&top, "report_path")));
    actions->owner_path = alloc_string_or_null(field_string(field_optional(&top, "owner_path")));
    actions->ledger.path = alloc_string_or_null(field_string(field_optional(&top, "ledger_path")));
    actions->ledger.hang = alloc_string_or_null(field_string(field_optional(&top, "ledger_hang")));
    actions->ledger.owed = alloc_string_or_null(field_string(field_optional(&top, "ledger_owed")));
    FIELD_EACH (item, &findings)
        members_read(&item, finding_members,
                     VEC_PUSH(&actions->findings, (struct finding_actions){ 0 }));

    struct field witnesses = field_optional(&top, "witnesses");
    FIELD_EACH (item, &witnesses)
        VEC_PUSH(&actions->witnesses, field_hex(item));
    read_heading(&top, report);
    read_processes(&top, &report->snapshot);
    cJSON_Delete(json);
    return fault;
}
