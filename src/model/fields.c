/*
 * Every field that leaves a process, once. See rows.h for the words, and type.h for what they mean.
 * Rows are written in their order. Those IN_REPORT are hangdog-report(5), and must not change.
 */
#include "model/fields.h"

#include <string.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "model/job_devices.h"
#include "model/noted.h"
#include "model/policy.h"
#include "model/report.h"
#include "model/rows.h"

#define WORKER (TO_WORKER | FROM_WORKER)    /* what a worker finds out */
#define SAMPLED (TO_WORKER | IN_CAPTURE)    /* what the watcher finds out for it */
#define FACT (WORKER | IN_SNAPSHOT)         /* for the judge */
#define PUBLIC (IN_SNAPSHOT | IN_REPORT)    /* for the judge, and for people */
#define REMEMBERED (IN_SNAPSHOT | IN_STATE) /* what the next look builds on */

#define NOTED (TO_WORKER | REMEMBERED) /* notes stand until their process is read again */

#define MAX_GROUPS 65536
#define MAX_SAVED_FRAMES 4096

const struct type string_type = { TYPE_STRING, .size = sizeof(char *) };
const struct type string_vec_type = { TYPE_VECTOR, sizeof(string_vec), .item = &string_type };
static const struct type name_type = { TYPE_INTERNED, .size = sizeof(char *) };
static const struct type id_type = { TYPE_NUMBER, sizeof(pid_t), .most = INT32_MAX };
static const struct type mark_type = { TYPE_BITS, sizeof(uint64_t), .most = -1 };

/* Stacks. */

static const void *intern_module(struct catalog *catalog, const void *record)
{
    const struct module *module = record;
    return catalog_module(catalog, module->path ?: "", module->build_id);
}

#define RECORD struct module
static const struct field_row module_rows[] = {
    { "path", INTERNED(path), WORKER | PUBLIC | REQUIRED, REDACT_PATH },
    { "build_id", INTERNED(build_id), WORKER | PUBLIC, REDACT_KEEP },
};
const struct type module_type = { TABLE(module_rows), .pool = POOL_MODULES, intern_module };
#undef RECORD

static bool frame_is_private(const void *record)
{
    return ((const struct frame *)record)->is_private;
}

static bool is_always_private(const void *record)
{
    (void)record;
    return true;
}

#define RECORD struct frame
static const struct field_row frame_rows[] = {
    { "function", INTERNED(function), WORKER | PUBLIC, REDACT_FUNCTION },
    { "module", SHARED(module, module), WORKER | PUBLIC, REDACT_KEEP },
    { "offset", BITS(offset), WORKER | PUBLIC | FOLLOWS, REDACT_KEEP },
    { "file", INTERNED(file), WORKER | PUBLIC, REDACT_PATH },
    { "line", ID(line), WORKER | PUBLIC, REDACT_KEEP },
    { "kind", ENUM(kind, frame_kind_names), WORKER | PUBLIC, REDACT_KEEP },
    { "guessed", FLAG(guessed), WORKER | PUBLIC, REDACT_KEEP },
    { "inlined", FLAG(inlined), WORKER | PUBLIC, REDACT_KEEP },
    { "in_runtime", FLAG(in_runtime), WORKER | PUBLIC, REDACT_KEEP },
    { "installed", FLAG(is_installed), WORKER | PUBLIC, REDACT_KEEP },
    { "source", INTERNED(source), FACT, .is_private = frame_is_private },
    { "locals", INTERNED(locals), FACT, .is_private = is_always_private },
    { "locals", INTERNED(locals), IN_REPORT },
    { "private", FLAG(is_private), FACT },
};
static const struct type frame_type = { TABLE(frame_rows) };
#undef RECORD

static const char *finish_stack(void *record, enum carrier carrier)
{
    const struct stack *stack = record;
    size_t most = carrier & WORKER ? STACK_MAX_FRAMES : MAX_SAVED_FRAMES;

    return stack->count > most ? "has more frames than the limit of 4096" : NULL;
}

static const void *intern_stack(struct catalog *catalog, const void *record)
{
    return catalog_stack(catalog, record);
}

#define RECORD struct stack
static const struct type frames_type = { TYPE_VECTOR, offsetof(struct any_vec, capacity),
                                         .item = &frame_type };
static const struct field_row stack_rows[] = {
    { "complete", FLAG(complete), WORKER | PUBLIC | ALWAYS, REDACT_KEEP },
    { "truncated", FLAG(truncated), WORKER | PUBLIC, REDACT_KEEP },
    { "frames", AT(frames, const struct frame *), &frames_type, WORKER | PUBLIC | REQUIRED,
      REDACT_KEEP },
};
const struct type stack_type = { TABLE(stack_rows), finish_stack, POOL_STACKS, intern_stack };
#undef RECORD

/* Waits. */

static const struct names holder_kind_names =
    NAMES([HOLDER_THREAD] = "thread", [HOLDER_PROCESS] = "process", [HOLDER_SHARER] = "sharer",
          [HOLDER_ANYONE] = "anyone", [HOLDER_TASK] = "task", [HOLDER_OUTSIDE] = "outside",
          [HOLDER_SET] = "set");

static const char *finish_holder(void *record, enum carrier carrier)
{
    struct holder *holder = record;

    (void)carrier;
    if ((holder->kind == HOLDER_SET) == (holder->set != NULL))
        return NULL;
    *holder = (struct holder){ 0 };
    return "must have a set if that is its kind, and otherwise none";
}

#define RECORD struct holder
static const struct field_row holder_rows[] = {
    { "kind", ENUM(kind, holder_kind_names), FACT | REQUIRED },
    { "id", ID(id), FACT },
    { "task", BITS(task), FACT },
    { "group", NUMBER(group, 0, MAX_GROUPS), FACT },
    { "program", INTERNED(program), FACT },
    { "by_channel", FLAG(by_channel), FACT },
    { "stray", FLAG(stray), FACT },
    { "set", SHARED(set, holder_set), FACT },
};
static const struct type holder_type = { TABLE(holder_rows), finish_holder };
#undef RECORD

static const char *check_groups(const holder_vec *holders, enum carrier carrier)
{
    VEC_EACH (holder, holders) {
        if (carrier == IN_SNAPSHOT && holder->group > holders->count)
            return "has more groups than holders";
    }
    return NULL;
}

static const char *finish_set(void *record, enum carrier carrier)
{
    return check_groups(&((struct holder_set *)record)->members, carrier);
}

static const void *intern_set(struct catalog *catalog, const void *record)
{
    return catalog_holders(catalog, record);
}

#define HOLDER_IDS(path) AT(path, holder_vec), TYPE(TYPE_HOLDER_IDS)

#define RECORD struct holder_set
static const struct field_row set_rows[] = {
    { "holders", VECTOR(members, holder), FACT, REDACT_KEEP },
    { "holders", HOLDER_IDS(members), IN_REPORT, REDACT_KEEP },
    { "guessed", FLAG(is_guess), WORKER | PUBLIC, REDACT_KEEP },
};
const struct type holder_set_type = { TABLE(set_rows), finish_set, POOL_HOLDER_SETS, intern_set };
#undef RECORD

static const struct names reach_names =
    NAMES([REACH_HOLDERS] = "holders", [REACH_JOB] = "job", [REACH_OUTSIDE] = "outside",
          [REACH_OTHER_NODES] = "other_nodes");
static const struct names transport_names =
    NAMES([TRANSPORT_VISIBLE] = "visible", [TRANSPORT_UNKNOWN] = "unknown",
          [TRANSPORT_ADAPTER] = "adapter");

_Static_assert(DEADLINE_APPLICATION == true, "a wait that is only said to be timed is read so");

static void show_timed(const void *record, void *value)
{
    enum deadline deadline = ((const struct wait *)record)->deadline;

    *(enum deadline *)value = deadline == DEADLINE_APPLICATION || deadline == DEADLINE_GIVE_UP;
}

static const char *finish_wait(void *record, enum carrier carrier)
{
    return check_groups(&((struct wait *)record)->holders, carrier);
}

#define SECONDS(path) INTEGER(path, TYPE_SECONDS, .most = DURATION_MAX)

#define RECORD struct peer
static const struct field_row peer_rows[] = {
    { "address", STRING(address), WORKER | PUBLIC | DECIDES },
    { "silent_for_s", SECONDS(silent_for), WORKER | PUBLIC, REDACT_KEEP },
    { "sent_ago_s", SECONDS(sent_ago), WORKER | PUBLIC, REDACT_KEEP },
};
static const struct type peer_type = { TABLE(peer_rows) };
#undef RECORD

#define RECORD struct wait
static const struct field_row wait_rows[] = {
    { "kind", INTEGER(kind, TYPE_ENUM, .names = &wait_kind_names, .unknown = WAIT_OTHER),
      WORKER | PUBLIC | REQUIRED | DECIDES, REDACT_KEEP },
    { "timed", INTEGER(deadline, TYPE_FLAG), IN_REPORT | ALWAYS, REDACT_KEEP, show_timed },
    { "deadline", ENUM(deadline, deadline_names), WORKER | PUBLIC, REDACT_KEEP },
    { "call", STRING(call), WORKER | PUBLIC, REDACT_KEEP },
    { "object", STRING(object), WORKER | PUBLIC, REDACT_OBJECT },
    { "holders", VECTOR(holders, holder), FACT, REDACT_KEEP },
    { "holders", HOLDER_IDS(holders), IN_REPORT, REDACT_KEEP },
    { "vanished_owner", ID(vanished_owner), WORKER | PUBLIC, REDACT_KEEP },
    { "peer", NESTED(peer, peer), WORKER | PUBLIC },
    { "prompt", ENUM(prompt, prompt_names), WORKER | PUBLIC, REDACT_KEEP },
    { "reach", ENUM(reach, reach_names), FACT | REQUIRED },
    { "origin", ENUM(origin, origin_names), FACT },
    { "only_peers_are_outside", FLAG(only_peers_are_outside), FACT },
    { "call_site", BITS(call_site), FACT },
    { "return_address", BITS(return_address), WORKER },
    { "transport", ENUM(transport, transport_names), FACT },
    { "limit_ns", LENGTH(limit), FACT },
    { "may_time_out", FLAG(may_time_out), FACT },
    { "is_private", FLAG(is_private), FACT },
    { "is_managed", FLAG(is_managed), FACT },
    { "timeout_ns", LENGTH(timeout), FACT },
    { "due_at_ns", LENGTH(due_at), FACT },
    { "backlog", AMOUNT(backlog), FACT },
    { "signals", BITS(signals), FACT },
};
const struct type wait_type = { TABLE(wait_rows), finish_wait };
#undef RECORD

/* Threads. */

static const struct names call_status_names =
    NAMES([CALL_RUNNING] = "running", [CALL_BLOCKED] = "blocked", [CALL_FAULTED] = "faulted",
          [CALL_REFUSED] = "refused", [CALL_GONE] = "gone");

#define RECORD struct call
static const struct field_row call_rows[] = {
    { "status", ENUM(status, call_status_names), IN_ROSTER | IN_CAPTURE | IN_SNAPSHOT },
    { "number", NUMBER(number, INT32_MIN, INT32_MAX), SAMPLED | REMEMBERED },
    { "arg0", BITS(args[0]), SAMPLED | REMEMBERED },
    { "arg1", BITS(args[1]), SAMPLED },
    { "arg2", BITS(args[2]), SAMPLED },
    { "arg3", BITS(args[3]), SAMPLED },
    { "arg4", BITS(args[4]), SAMPLED },
    { "arg5", BITS(args[5]), SAMPLED },
    { "sp", BITS(sp), SAMPLED | REMEMBERED },
    { "pc", BITS(pc), SAMPLED | REMEMBERED },
};
static const struct type call_type = { TABLE(call_rows) };
#undef RECORD

#define RECORD struct counters
static const struct field_row counters_rows[] = {
    { "on_cpu_ns", AMOUNT(on_cpu), SAMPLED | REMEMBERED },
    { "queued_ns", AMOUNT(queued), SAMPLED | REMEMBERED },
    { "runs", AMOUNT(runs), SAMPLED | REMEMBERED },
};
static const struct type counters_type = { TABLE(counters_rows) };
#undef RECORD

#define RECORD struct stay
static const struct field_row stay_rows[] = {
    { "place", BITS(place), REMEMBERED },
    { "since_ns", AMOUNT(since), REMEMBERED },
    { "other", BITS(other), REMEMBERED },
    { "other_since_ns", AMOUNT(other_since), REMEMBERED },
};
static const struct type stay_type = { TABLE(stay_rows) };
#undef RECORD

#define RECORD struct turns
static const struct field_row turns_rows[] = {
    { "timeout_ns", AMOUNT(timeout), REMEMBERED },
    { "began_after_ns", AMOUNT(began_after), REMEMBERED },
    { "seen_at_ns", AMOUNT(seen_at), REMEMBERED },
    { "was_early", FLAG(was_early), REMEMBERED },
    { "has_timed_out", FLAG(has_timed_out), REMEMBERED },
    { "passed_ns", AMOUNT(passed), REMEMBERED },
};
static const struct type turns_type = { TABLE(turns_rows) };
#undef RECORD

static const struct names detail_names =
    NAMES([DETAIL_OUTLINE] = "outline", [DETAIL_WAIT] = "wait", [DETAIL_STACK] = "stack",
          [DETAIL_FRAMES] = "frames", [DETAIL_SHOWN] = "shown");

static const struct names author_names =
    NAMES([AUTHOR_LIBRARY] = "library", [AUTHOR_USER] = "user");

static void show_gap(const void *record, void *value)
{
    const struct thread *thread = record;

    *(enum stack_gap *)value = thread->stack ? GAP_NONE : thread->gap;
}

static void show_role(const void *record, void *value)
{
    *(enum thread_role *)value = thread_role(record);
}

/* A sleep that is meant to last for ever counts as timed, but has no timeout. */
static void show_wait(const void *record, void *value)
{
    const struct thread *thread = record;

    *(struct wait *)value = wait_copy(
        notes_await(&thread->notes, AWAITS_NOTHING) ? &thread->wait : thread_wait(thread));
}

#define RECORD struct note
static const struct field_row note_rows[] = {
    { "rule", INTERNED(rule), NOTED | REQUIRED },
    { "disregards", INTEGER(disregards, TYPE_SET, .most = INT32_MAX, .names = &disregard_names),
      NOTED },
    { "signals", BITS(signals), NOTED },
    { "awaits", ENUM(awaits, awaited_names), NOTED },
    { "opens", ENUM(opens, opening_names), NOTED },
    { "why", INTERNED(why), NOTED },
};
const struct type note_type = { TABLE(note_rows) };
#undef RECORD

#define RECORD struct variable
static const struct field_row variable_rows[] = {
    { "question", INTERNED(question), FACT },
    { "answer", INTERNED(answer), FACT },
};
static const struct type variable_type = { TABLE(variable_rows) };
#undef RECORD

#define RECORD struct polled_file
static const struct field_row polled_file_rows[] = {
    { "path", INTERNED(path), TO_WORKER | PUBLIC | DECIDES },
    { "claimed", FLAG(is_claimed), PUBLIC },
    { "presence", ENUM(presence, presence_of_file_names), WORKER | PUBLIC },
    { "age_s", SECONDS(age), WORKER | PUBLIC },
    { "user", ID(user), WORKER | PUBLIC },
};
static const struct type polled_file_type = { TABLE(polled_file_rows) };
#undef RECORD

#define RECORD struct assignment
static const struct field_row assignment_rows[] = {
    { "text", INTERNED(text), WORKER | PUBLIC | REQUIRED },
    { "child", ID(child), WORKER | PUBLIC },
};
static const struct type assignment_type = { TABLE(assignment_rows) };
#undef RECORD

#define RECORD struct thread
static const struct field_row thread_rows[] = {
    { "tid", ID(tid), IN_ROSTER | PUBLIC | IN_STATE | REQUIRED, REDACT_KEEP },
    { "name", CHARS(name), TO_WORKER | PUBLIC | ALWAYS, REDACT_NAME },
    { "runtime_name", CHARS(runtime_name), WORKER | PUBLIC, REDACT_NAME },
    { "daemon", FLAG(is_daemon), WORKER | PUBLIC, REDACT_KEEP },
    { "state", ENUM(state, thread_state_names), PUBLIC | ALWAYS, REDACT_KEEP },
    { "role", ENUM(role, thread_role_names), WORKER | PUBLIC | IN_STATE, REDACT_KEEP, show_role },
    { "in_crash_handler", FLAG(in_crash_handler), WORKER | PUBLIC, REDACT_KEEP },
    { "no_stack", ENUM(gap, stack_gap_names), WORKER | PUBLIC, REDACT_KEEP, show_gap },
    { "stack", SHARED(stack, stack), WORKER | PUBLIC, REDACT_KEEP },
    { "wait", NESTED(wait, wait), WORKER | PUBLIC, REDACT_KEEP, show_wait },
    { "calls", SHARED(calls, stack), FROM_WORKER | IN_SNAPSHOT },
    { "answers", VECTOR(answers, variable), FROM_WORKER | IN_SNAPSHOT },
    { "errand", INTERNED(errand), PUBLIC },
    { "polled_file", NESTED(polled, polled_file), WORKER | PUBLIC },
    { "callback", INTERNED(callback), FACT },
    { "assignments", VECTOR(assignments, assignment), WORKER | PUBLIC },
    { "notes", VECTOR(notes, note), NOTED },
    { "noted_wait", NESTED(noted_wait, wait) },

    { "kernel_state", INTEGER(sample.state, TYPE_LETTER, .most = UINT8_MAX),
      IN_ROSTER | IN_CAPTURE | IN_SNAPSHOT | REQUIRED },
    { "start_time", AMOUNT(sample.start_time), REMEMBERED },
    { "counters", NESTED(sample.counters, counters), SAMPLED | REMEMBERED },
    { "io_bytes", AMOUNT(sample.io_bytes), REMEMBERED },
    { "call_bytes", AMOUNT(sample.call_bytes), REMEMBERED },
    { "reaped_faults", AMOUNT(sample.reaped_faults), REMEMBERED },
    { "sleeps", AMOUNT(sample.sleeps), REMEMBERED },
    { "sleeps_counted_at_ns", AMOUNT(sample.sleeps_counted_at), REMEMBERED },
    { "call", NESTED(sample.call, call), IN_ROSTER | SAMPLED | IN_SNAPSHOT },
    { "last_wait", NESTED(sample.last_wait, call), REMEMBERED, LIKE(sample.call) },
    { "is_32_bit", FLAG(sample.is_32_bit), SAMPLED | IN_SNAPSHOT },
    { "user_ticks", AMOUNT(sample.user_ticks), REMEMBERED },
    { "system_ticks", AMOUNT(sample.system_ticks), REMEMBERED },
    { "may_yield", FLAG(sample.may_yield), SAMPLED | REMEMBERED },
    { "in_filesystem", FLAG(sample.in_filesystem), SAMPLED | IN_SNAPSHOT },
    { "preemptions", AMOUNT(sample.preemptions), REMEMBERED },
    { "is_new", FLAG(sample.is_new), IN_SNAPSHOT },
    { "ran", FLAG(sample.ran), SAMPLED | IN_SNAPSHOT },
    { "progressed", FLAG(sample.progressed), IN_SNAPSHOT },
    { "only_paged", FLAG(sample.only_paged), IN_SNAPSHOT },
    { "reaped", FLAG(sample.reaped), IN_SNAPSHOT },
    { "spent_ns", AMOUNT(sample.spent), IN_SNAPSHOT },
    { "bytes", AMOUNT(sample.bytes), IN_SNAPSHOT },
    { "was_read", FLAG(sample.was_read), IN_SNAPSHOT },
    { "served_hangdog", FLAG(sample.served_hangdog), IN_SNAPSHOT },
    { "was_stopped", FLAG(sample.was_stopped), REMEMBERED },
    { "was_followed", FLAG(sample.was_followed), IN_SNAPSHOT },
    { "stops", NUMBER(sample.stops, 0, UINT32_MAX), IN_SNAPSHOT },
    { "stayed_in_call", FLAG(sample.stayed_in_call), IN_SNAPSHOT },
    { "detail", ENUM(sample.detail, detail_names), FACT | IN_CAPTURE },
    { "stale", FLAG(sample.stale), FACT | IN_CAPTURE },
    { "spin_mark", BITS(sample.spin_mark), FACT | IN_CAPTURE | IN_STATE },
    { "fault", NUMBER(sample.fault, 0, UINT32_MAX), WORKER },

    { "worked_at_ns", AMOUNT(history.worked_at), REMEMBERED },
    { "progressed_at_ns", AMOUNT(history.progressed_at), REMEMBERED },
    { "woke_at_ns", AMOUNT(history.woke_at), REMEMBERED },
    { "period_ns", AMOUNT(history.period), TO_WORKER | REMEMBERED },
    { "still_looks", NUMBER(history.still_looks, 0, UINT32_MAX), TO_WORKER | REMEMBERED },
    { "was_runnable", FLAG(history.was_runnable), REMEMBERED },
    { "window_start_ns", AMOUNT(history.window_start), REMEMBERED },
    { "window", NESTED(history.window, counters), REMEMBERED, LIKE(sample.counters) },
    { "window_preemptions", AMOUNT(history.window_preemptions), REMEMBERED },
    { "earlier_backlog", AMOUNT(history.backlog), REMEMBERED },
    { "earlier_spin_mark", BITS(history.spin_mark), TO_WORKER | REMEMBERED },
    { "owner_mark", BITS(history.owner_mark), REMEMBERED },
    { "owner_is_new", FLAG(history.owner_is_new), IN_SNAPSHOT },
    { "rest_mark", BITS(history.rest_mark), REMEMBERED },
    { "looked_at_ns", AMOUNT(history.looked_at), IN_SNAPSHOT },
    { "stayed_for_ns", AMOUNT(history.stayed_for), REMEMBERED },
    { "stay", NESTED(history.stay, stay), REMEMBERED },
    { "turns", NESTED(history.turns, turns), REMEMBERED },
    { "is_starved", FLAG(history.is_starved), IN_SNAPSHOT },
    { "reaped_at_ns", AMOUNT(history.reaped_at), REMEMBERED },
    { "own_place", BITS(history.own_place), REMEMBERED },
    { "author", ENUM(history.author, author_names), REMEMBERED },
    { "followed_for_ns", AMOUNT(history.followed_for), IN_SNAPSHOT },
    { "followed_cost_ns", AMOUNT(history.followed_cost), IN_SNAPSHOT },
};
const struct type thread_type = { TABLE(thread_rows) };
#undef RECORD

/* Processes. */

#define RECORD struct task
static const struct field_row task_rows[] = {
    { "id", BITS(id), WORKER | PUBLIC | REQUIRED, REDACT_KEEP },
    { "name", CHARS(name), WORKER | PUBLIC | ALWAYS, REDACT_NAME },
    { "main", FLAG(is_main), WORKER | PUBLIC, REDACT_KEEP },
    { "thread", ID(thread), WORKER | PUBLIC, REDACT_KEEP },
    { "stack", SHARED(stack, stack), WORKER | PUBLIC, REDACT_KEEP },
    { "wait", NESTED(wait, wait), WORKER | PUBLIC, REDACT_KEEP },
    { "wait_mark", BITS(wait_mark), FACT },
};
const struct type task_type = { TABLE(task_rows) };
#undef RECORD

#define RECORD struct timer
static const struct field_row timer_rows[] = {
    { "wakes", BITS(wakes), FACT },
    { "due_ns", NUMBER(due, -SAFE_MOST, SAFE_MOST), FACT },
    { "period_ns", AMOUNT(period), FACT },
};
static const struct type timer_type = { TABLE(timer_rows) };
#undef RECORD

#define READING(path)                                                                              \
    INTEGER(path, TYPE_NUMBER, .least = DEVICE_UNREAD, .most = INT32_MAX, .blank = DEVICE_UNREAD)

#define RECORD struct device
static const struct field_row device_rows[] = {
    { "host", INTERNED(host), IN_REPORT },
    { "id", INTERNED(id), PUBLIC },
    { "name", INTERNED(name), PUBLIC, REDACT_KEEP },
    { "index", READING(index), PUBLIC, REDACT_KEEP },
    { "watts", READING(watts), PUBLIC, REDACT_KEEP },
    { "kernel_percent", READING(kernel_time), PUBLIC, REDACT_KEEP },
    { "own_percent", READING(own_time), IN_SNAPSHOT },
    { "memory_percent", READING(memory_time), PUBLIC, REDACT_KEEP },
    { "cores_percent", READING(cores), PUBLIC, REDACT_KEEP },
    { "arithmetic_percent", READING(arithmetic), PUBLIC, REDACT_KEEP },
    { "shared", FLAG(is_shared), PUBLIC, REDACT_KEEP },
    { "age_s", INTEGER(age, TYPE_SECONDS), IN_REPORT, REDACT_KEEP },
};
static const struct type device_type = { TABLE(device_rows) };
#undef RECORD

#define RECORD struct communicator
static const struct field_row communicator_rows[] = {
    { "id", BITS(id), FACT },
    { "rank", ID(rank), FACT },
    { "size", ID(size), FACT },
    { "broadcasts", AMOUNT(launched[COLLECTIVE_BROADCAST]), FACT },
    { "reduces", AMOUNT(launched[COLLECTIVE_REDUCE]), FACT },
    { "all_gathers", AMOUNT(launched[COLLECTIVE_ALL_GATHER]), FACT },
    { "reduce_scatters", AMOUNT(launched[COLLECTIVE_REDUCE_SCATTER]), FACT },
    { "all_reduces", AMOUNT(launched[COLLECTIVE_ALL_REDUCE]), FACT },
    { "operations", AMOUNT(operations), FACT },
};
static const struct type communicator_type = { TABLE(communicator_rows) };
#undef RECORD

#define RECORD struct keeper
static const struct field_row keeper_rows[] = {
    { "kind", ENUM(kind, keeper_kind_names), WORKER | PUBLIC | ALWAYS, REDACT_KEEP },
    { "period_s", SECONDS(period), WORKER | PUBLIC, REDACT_KEEP },
    { "function", INTERNED(function), WORKER | PUBLIC, REDACT_FUNCTION },
    { "file", INTERNED(file), WORKER | PUBLIC, REDACT_PATH },
    { "line", ID(line), WORKER | PUBLIC, REDACT_KEEP },
    { "port", NUMBER(port, 0, UINT16_MAX), WORKER | PUBLIC, REDACT_KEEP },
    { "child", ID(child), WORKER | PUBLIC, REDACT_KEEP },
};
static const struct type keeper_type = { TABLE(keeper_rows) };
#undef RECORD

static const struct names access_names =
    NAMES([ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_BOTH] = "both");

#define RECORD struct data_file
static const struct field_row data_file_rows[] = {
    { "path", INTERNED(path), WORKER | PUBLIC | REQUIRED },
    { "access", ENUM(access, access_names), WORKER | PUBLIC | ALWAYS },
    { "position", AMOUNT(position), WORKER | PUBLIC | ALWAYS },
    { "size", AMOUNT(size), WORKER | PUBLIC | ALWAYS },
};
static const struct type data_file_type = { TABLE(data_file_rows) };
#undef RECORD

static const char *finish_process(void *record, enum carrier carrier)
{
    if (carrier & PUBLIC)
        secret_mask_arguments(&((struct process *)record)->input.argv);
    return NULL;
}

static const struct names readers_names = NAMES([READERS_USER] = "user", [READERS_NONE] = "none");

#define RECORD struct process
static const struct field_row process_rows[] = {
    { "pid", ID(pid), IN_ROSTER | PUBLIC | IN_STATE | REQUIRED, REDACT_KEEP },
    { "ppid", ID(ppid), IN_ROSTER | PUBLIC | ALWAYS, REDACT_KEEP },
    { "host", INTERNED(host), PUBLIC },
    { "local_pid", ID(local_pid), PUBLIC, REDACT_KEEP },
    { "start_time", AMOUNT(sample.start_time), IN_ROSTER | PUBLIC | IN_STATE, REDACT_KEEP },
    { "name", CHARS(name), IN_ROSTER | PUBLIC | ALWAYS, REDACT_NAME },
    { "argv", STRINGS(input.argv), WORKER | PUBLIC, REDACT_ARGUMENTS },
    { "directory", INTERNED(input.directory), WORKER | PUBLIC },
    { "data_files", VECTOR(input.files, data_file), WORKER | PUBLIC },
    { "runtime", INTERNED(runtime), WORKER | PUBLIC | IN_STATE, REDACT_KEEP },
    { "phase", ENUM(phase, process_phase_names), WORKER | PUBLIC, REDACT_KEEP },
    { "rank", INTEGER(rank, TYPE_NUMBER, .least = NO_RANK, .most = INT32_MAX, .blank = NO_RANK),
      IN_ROSTER | WORKER | PUBLIC, REDACT_KEEP },
    { "world_size", ID(world_size), IN_ROSTER | WORKER | PUBLIC, REDACT_KEEP },
    { "connections", VECTOR_OF(connections, uint64_t, &mark_type), IN_SNAPSHOT },
    { "is_launched", FLAG(is_launched), IN_SNAPSHOT },
    { "step", BITS(step), IN_SNAPSHOT },
    { "untranslated", INTERNED(untranslated), WORKER },
    { "exiting_thread", ID(exiting_thread), FACT },
    { "exit_was_read", FLAG(exit.was_read), WORKER },
    { "exit_status",
      INTEGER(exit.status, TYPE_NUMBER, .least = NO_EXIT_STATUS, .most = UINT8_MAX,
              .blank = NO_EXIT_STATUS),
      WORKER | PUBLIC, REDACT_KEEP },
    { "has_failed", FLAG(exit.has_failed), WORKER },
    { "unwritten", INTERNED(exit.unwritten), WORKER | PUBLIC },
    { "may_spin", FLAG(may_spin), FACT | IN_STATE },
    { "never_spins", FLAG(never_spins), FACT | IN_STATE },
    { "has_busy_waits", FLAG(has_busy_waits), FACT | IN_STATE },
    { "shared_memory_hash", BITS(shared_memory_hash), FACT | IN_STATE },
    { "program_mark", BITS(program_mark), FACT },
    { "language", INTERNED(language), FACT },
    { "program", INTERNED(program), FACT },
    { "libraries", VECTOR_OF(libraries, const char *, &name_type), FROM_WORKER | IN_SNAPSHOT },
    { "gives_calls", FLAG(gives_calls), FACT },
    { "is_awaited", FLAG(is_awaited), FACT },
    { "proxy", ENUM(proxy, proxy_kind_names), IN_SNAPSHOT },
    { "proxy_wait", NESTED(proxy_wait, wait), IN_SNAPSHOT },
    { "notes", VECTOR(notes, note), REMEMBERED },
    { "caught_signals", BITS(caught_signals), FACT },
    { "reserved_signals", BITS(reserved_signals), FACT },
    { "has_timer", FLAG(has_timer), FACT },
    { "limit_at_ns", AMOUNT(limit.due_at), FACT },
    { "limit_after_quiet_ns", LENGTH(limit.after_quiet), FACT },
    { "limit_is_detached", FLAG(limit.is_detached), FACT },
    { "has_lost_child", FLAG(lost_child.exists), FACT },
    { "lost_child", ID(lost_child.pid), FACT },
    { "lost_child_status", NUMBER(lost_child.status, 0, UINT16_MAX), FACT },
    { "oom_kills", ENUM(lost_child.oom, oom_names), FACT },
    { "ended_thread", INTERNED(ended_thread), FACT | IN_STATE },
    { "kept_alive_by", VECTOR(keepers, keeper), WORKER | PUBLIC, REDACT_KEEP },
    { "is_forked", FLAG(is_forked), FACT },
    { "stopped_by_terminal", FLAG(stopped_by_terminal), FACT },
    { "has_hidden_child", FLAG(has_hidden_child), FACT },
    { "has_unread_tasks", FLAG(has_unread_tasks), FACT },
    { "timers", VECTOR(timers, timer), FACT },
    { "has_device", FLAG(devices.is_open), FACT | IN_STATE },
    { "devices_read_at_ns", AMOUNT(devices.read_at), IN_SNAPSHOT },
    { "devices", VECTOR(devices.list, device), IN_SNAPSHOT },
    { "device_work_mark", BITS(devices.work_mark), WORKER | IN_STATE },
    { "ranks_seen", ID(devices.ranks_seen), WORKER | IN_STATE },
    { "registry", VECTOR_OF(devices.registry, uint64_t, &mark_type), WORKER },
    { "communicators", VECTOR(communicators, communicator), FACT },

    { "live_tid", ID(sample.live_tid), IN_ROSTER | IN_SNAPSHOT },
    { "cpu_ns", AMOUNT(sample.cpu), REMEMBERED },
    { "tcp_bytes", AMOUNT(sample.tcp_bytes), REMEMBERED },
    { "new_tcp_bytes", AMOUNT(sample.new_tcp_bytes), IN_SNAPSHOT },
    { "readers", ENUM(sample.readers.kind, readers_names), IN_SNAPSHOT },
    { "reader_uid", NUMBER(sample.readers.user, 0, UINT32_MAX), IN_SNAPSHOT },
    { "ran", FLAG(sample.ran), TO_WORKER | IN_SNAPSHOT },
    { "lost_thread", FLAG(sample.lost_thread), IN_SNAPSHOT },

    { "load_ns", AMOUNT(history.load), REMEMBERED },
    { "tasks_stay", NESTED(history.tasks, stay), REMEMBERED },
    { "timer_due_at_ns", AMOUNT(history.timer_due_at), REMEMBERED },
    { "has_own_tasks", FLAG(history.has_own_tasks), REMEMBERED },
    { "library_tasks", BITS(history.library_tasks), REMEMBERED },

    /* A worker is told of each thread, and answers for each, by itself. */
    { "threads", VECTOR(threads, thread), IN_ROSTER | PUBLIC | IN_STATE | REQUIRED, REDACT_KEEP },
    { "tasks", VECTOR(tasks, task), WORKER | PUBLIC, REDACT_KEEP },
};
const struct type process_type = { TABLE(process_rows), finish_process };
#undef RECORD

/* Findings. */

static bool place_is_private(const void *record)
{
    return ((const struct place *)record)->is_private;
}

#define RECORD struct place
static const struct field_row place_rows[] = {
    { "tid", ID(tid), PUBLIC | REQUIRED, REDACT_KEEP },
    { "task", STRING(task), PUBLIC, REDACT_PROSE },
    { "function", STRING(function), PUBLIC, REDACT_FUNCTION },
    { "file", STRING(file), PUBLIC, REDACT_PATH },
    { "line", ID(line), PUBLIC, REDACT_KEEP },
    { "source", STRING(source), PUBLIC, .is_private = place_is_private },
    { "private", FLAG(is_private), PUBLIC, REDACT_KEEP },
};
const struct type place_type = { TABLE(place_rows) };
#undef RECORD

#define RECORD struct crash
static const struct field_row crash_rows[] = {
    { "signal", STRING(signal), IN_REPORT | DECIDES, REDACT_KEEP },
    { "code", STRING(code), IN_REPORT, REDACT_KEEP },
    { "address", WHOLE(TYPE_FAULT_ADDRESS), IN_REPORT, REDACT_KEEP },
    { "fatal_signal", STRING(fatal_signal), IN_REPORT, REDACT_KEEP },
};
static const struct type crash_type = { TABLE(crash_rows) };
#undef RECORD

static void show_kind(const void *record, void *value)
{
    *(char **)value = alloc_string(finding_kind_name(record));
}

/* The kind is read as text, which is kept only if a later release has made it up. */
static const char *finish_finding(void *record, enum carrier carrier)
{
    struct finding *finding = record;
    int kind = names_find(&finding_kind_names, finding->later_kind ?: "");

    (void)carrier;
    finding->kind = kind < 0 ? FINDING_UNKNOWN : (enum finding_kind)kind;
    if (finding->kind != FINDING_UNKNOWN)
        alloc_replace(&finding->later_kind, NULL);
    VEC_EACH (line, &finding->inputs) {
        if (*line && !strstr(*line, SECRET_MASK))
            alloc_replace(line, secret_mask(*line));
    }
    return NULL;
}

#define RECORD struct finding
static const struct field_row finding_rows[] = {
    { "kind", STRING(later_kind), IN_REPORT | REQUIRED, REDACT_KEEP, show_kind },
    { "confidence", ENUM(confidence, confidence_names), IN_REPORT, REDACT_KEEP },
    { "fingerprint", INTEGER(fingerprint, TYPE_FINGERPRINT), IN_REPORT | REQUIRED, REDACT_KEEP },
    { "summary", STRING(summary), IN_REPORT, REDACT_PROSE },
    { "evidence", STRINGS(evidence), IN_REPORT | ALWAYS, REDACT_PROSE },
    { "context", STRINGS(context), IN_REPORT, REDACT_PROSE },
    { "inputs", STRINGS(inputs), IN_REPORT },
    { "advice", STRING(advice), IN_REPORT, REDACT_ADVICE },
    { "blame", VECTOR(blame, place), IN_REPORT, REDACT_KEEP },
    { "threads", VECTOR_OF(threads, pid_t, &id_type), IN_REPORT | ALWAYS, REDACT_KEEP },
    { "culprits", WHOLE(TYPE_CULPRITS), IN_REPORT, REDACT_KEEP },
    { "in_exit", FLAG(in_exit), IN_REPORT, REDACT_KEEP },
    { "likely_in_s", INTEGER(likely_in, TYPE_SECONDS), IN_REPORT, REDACT_KEEP },
    { "spared_for_s", INTEGER(spared_for, TYPE_SECONDS), IN_REPORT, REDACT_KEEP },
    { "crash", NESTED(crash, crash), IN_REPORT, REDACT_KEEP },
};
const struct type finding_type = { TABLE(finding_rows), finish_finding };
#undef RECORD

/* Jobs. */

static const char *finish_job(void *record, enum carrier carrier)
{
    (void)carrier;
    secret_mask_arguments(&((struct job_identity *)record)->command);
    return NULL;
}

#define RECORD struct job_identity
static const struct field_row job_rows[] = {
    { "scheduler", STRING(scheduler), PUBLIC, REDACT_KEEP },
    { "id", STRING(id), PUBLIC, REDACT_KEEP },
    { "task", STRING(task), PUBLIC, REDACT_KEEP },
    { "own_id", STRING(own_id), PUBLIC, REDACT_KEEP },
    { "leader_id", STRING(leader_id), PUBLIC, REDACT_KEEP },
    { "interactive", FLAG(is_interactive), PUBLIC, REDACT_KEEP },
    { "scriptless", FLAG(is_scriptless), PUBLIC, REDACT_KEEP },
    { "user", STRING(user), PUBLIC },
    { "name", STRING(name), PUBLIC },
    { "queue", STRING(queue), PUBLIC },
    { "account", STRING(account), PUBLIC },
    { "script", STRING(script), IN_STATE },
    { "output", STRING(output), PUBLIC },
    { "cpus", ID(cpus), PUBLIC, REDACT_KEEP },
    { "gpus", ID(gpus), PUBLIC, REDACT_KEEP },
    { "nodes", ID(nodes), PUBLIC, REDACT_KEEP },
    { "node_list", STRING(node_list), PUBLIC },
    { "command", STRINGS(command), PUBLIC, REDACT_ARGUMENTS },
};
const struct type job_identity_type = { TABLE(job_rows), finish_job };
#undef RECORD

#define RECORD struct file_progress
static const struct field_row progress_rows[] = {
    { "paths", STRING(paths), IN_SNAPSHOT | DECIDES },
    { "fault", STRING(fault), IN_SNAPSHOT },
    { "changed_at_ns", AMOUNT(changed_at), IN_SNAPSHOT },
    { "read_at_ns", AMOUNT(read_at), IN_SNAPSHOT },
    { "are_missing", FLAG(are_missing), IN_SNAPSHOT },
    { "samples", ID(samples), IN_SNAPSHOT },
    { "places", VECTOR(places, place), IN_SNAPSHOT },
};
static const struct type file_progress_type = { TABLE(progress_rows) };
#undef RECORD

static const struct names depth_names =
    NAMES([DEPTH_NONE] = "none", [DEPTH_COUNTERS] = "counters", [DEPTH_SPINS] = "spins",
          [DEPTH_ROUTINE] = "routine", [DEPTH_SURVEY] = "survey", [DEPTH_FRAMES] = "frames",
          [DEPTH_STACKS] = "stacks", [DEPTH_CONFIRM] = "confirm");
static const struct names purpose_names =
    NAMES([PURPOSE_TO_END] = "to_end", [PURPOSE_NAMED] = "named", [PURPOSE_UNKNOWN] = "unknown");

/* No command saves the snapshot of a crash or of leftovers. */
static const struct names event_names =
    NAMES([EVENT_ENDED] = "ended", [EVENT_TIMEOUT] = "timeout", [EVENT_TERMINATED] = "terminated");

static const char *finish_report(void *record, enum carrier carrier)
{
    struct snapshot *snapshot = &((struct report *)record)->snapshot;

    (void)carrier;
    snapshot->host = snapshot->host ?: alloc_string("unknown");
    snapshot->event.pid = snapshot->scope.root;
    snapshot_sort(snapshot);
    return NULL;
}

static void show_devices(const void *record, void *value)
{
    *(device_vec *)value = job_devices_list(&((const struct report *)record)->snapshot);
}

static const struct names recovery_names =
    NAMES([RECOVERY_MOVED_ON] = "moved_on", [RECOVERY_FINISHED] = "finished");

#define RECORD struct recovery
static const struct field_row recovery_rows[] = {
    { "time", INTEGER(time, TYPE_DATE), IN_REPORT | REQUIRED | DECIDES, REDACT_KEEP },
    { "how", ENUM(kind, recovery_names), IN_REPORT | ALWAYS, REDACT_KEEP },
};
static const struct type recovery_type = { TABLE(recovery_rows) };
#undef RECORD

#define RECORD struct report
static const struct field_row report_rows[] = {
    { "version", STRING(snapshot.version), PUBLIC, REDACT_KEEP },
    { "host", STRING(snapshot.host), PUBLIC },

    /* The fraction has its own field, since jq and many others cannot read a date that has one. */
    { "time", INTEGER(snapshot.time.tv_sec, TYPE_DATE), PUBLIC, REDACT_KEEP },
    { "time_ms", INTEGER(snapshot.time.tv_nsec, TYPE_MILLISECONDS), PUBLIC, REDACT_KEEP },
    { "job", NESTED(snapshot.job, job_identity), PUBLIC | ALWAYS, REDACT_KEEP },

    { "verdict", ENUM(judgement.verdict, verdict_names), IN_REPORT | REQUIRED, REDACT_KEEP },
    { "recovered", NESTED(recovery, recovery), IN_REPORT, REDACT_KEEP },
    { "action", ENUM(action, action_names), IN_REPORT | ALWAYS, REDACT_KEEP },
    { "quiet_for_s", INTEGER(judgement.quiet_for, TYPE_SECONDS), IN_REPORT | ALWAYS, REDACT_KEEP },
    { "findings", VECTOR(judgement.findings, finding), IN_REPORT | REQUIRED, REDACT_KEEP },
    { "devices", VECTOR(snapshot.reported_devices, device), IN_REPORT, REDACT_KEEP, show_devices },

    { "depth", ENUM(snapshot.depth, depth_names), IN_SNAPSHOT | REQUIRED },
    { "root", ID(snapshot.scope.root), IN_SNAPSHOT | REQUIRED },
    { "purpose", ENUM(snapshot.scope.purpose, purpose_names), IN_SNAPSHOT },
    { "script_elsewhere", FLAG(snapshot.scope.script_elsewhere), IN_SNAPSHOT },
    { "has_guests", FLAG(snapshot.scope.has_guests), IN_SNAPSHOT },
    { "census", STRINGS(snapshot.census), IN_SNAPSHOT },
    { "brief", FLAG(snapshot.scope.brief), IN_SNAPSHOT },
    { "proof_waits", FLAG(snapshot.scope.proof_waits), IN_SNAPSHOT },
    { "opts_out", FLAG(snapshot.scope.opts_out), IN_SNAPSHOT },
    { "own_patience_ns", LENGTH(snapshot.scope.own_patience), IN_SNAPSHOT },
    { "horizon_ns", LENGTH(snapshot.scope.horizon), IN_SNAPSHOT },
    { "patience_ns", LENGTH(snapshot.history.patience), IN_SNAPSHOT | REQUIRED },
    { "looks", AMOUNT(snapshot.history.looks), REMEMBERED },
    { "now_ns", AMOUNT(snapshot.history.now), REMEMBERED },
    { "read_at_ns", AMOUNT(snapshot.history.read_at), REMEMBERED },
    { "active_at_ns", AMOUNT(snapshot.history.active_at), REMEMBERED },
    { "looked_at_ns", AMOUNT(snapshot.history.looked_at), REMEMBERED },
    { "light_since_ns", AMOUNT(snapshot.history.light_since), REMEMBERED },
    { "recent_since_ns", AMOUNT(snapshot.history.recent_since), IN_SNAPSHOT },
    { "suspended", FLAG(snapshot.history.suspended), REMEMBERED },
    { "lost_process", FLAG(snapshot.lost_process), IN_SNAPSHOT },
    { "event", ENUM(snapshot.event.kind, event_names), IN_SNAPSHOT },
    { "limit_ns", AMOUNT(snapshot.event.limit), IN_SNAPSHOT },
    { "progress", NESTED(snapshot.files, file_progress), IN_SNAPSHOT },

    { "processes", VECTOR(snapshot.processes, process), PUBLIC | IN_STATE | REQUIRED, REDACT_KEEP },
    { "profile", NESTED(profile, profile), IN_REPORT, REDACT_KEEP },
    { "stacks", WHOLE(TYPE_POOLS), PUBLIC, REDACT_KEEP },
    { "warnings", STRINGS(snapshot.warnings), PUBLIC | ALWAYS, REDACT_PROSE },
};
const struct type report_type = { TABLE(report_rows), finish_report };
#undef RECORD

static const char *finish_overrides(void *record, enum carrier carrier)
{
    const struct job_claims *claims = &((struct job_overrides *)record)->claims;
    const char *numbers[] = { claims->id, claims->array_id, claims->task, claims->cpus,
                              claims->nodes };

    (void)carrier;
    ARRAY_EACH (number, numbers) {
        if ((*number)[strspn(*number, "0123456789")])
            return "claims a number that is none";
    }
    return NULL;
}

#define RECORD struct job_overrides
static const struct field_row overrides_rows[] = {
    { "patience_ns", LENGTH(patience), FROM_WORKER },
    { "spare", FLAG(spare), FROM_WORKER },
    { "finish", ENUM(finish, wish_names), FROM_WORKER },
    { "fault", CHARS(fault), FROM_WORKER },
    { "id", CHARS(claims.id), FROM_WORKER },
    { "array_id", CHARS(claims.array_id), FROM_WORKER },
    { "task", CHARS(claims.task), FROM_WORKER },
    { "cpus", CHARS(claims.cpus), FROM_WORKER },
    { "nodes", CHARS(claims.nodes), FROM_WORKER },
    { "name", CHARS(claims.name), FROM_WORKER },
    { "queue", CHARS(claims.queue), FROM_WORKER },
    { "account", CHARS(claims.account), FROM_WORKER },
    { "is_step", FLAG(claims.is_step), FROM_WORKER },
};
const struct type job_overrides_type = { TABLE(overrides_rows), finish_overrides };
#undef RECORD

/* What has been done about a job. */

static const struct names hold_names = NAMES(
    [HOLD_OUTAGE] = "outage", [HOLD_MAX_ENDS] = "max_ends", [HOLD_DRY_WARNING] = "dry_warning",
    [HOLD_DRY_GRACE] = "dry_grace", [HOLD_DRY_END] = "dry_end", [HOLD_DRY_FINISH] = "dry_finish");

#define RECORD struct finding_actions
static const struct field_row finding_actions_rows[] = {
    { "fingerprint", INTEGER(fingerprint, TYPE_FINGERPRINT), IN_STATE | REQUIRED },
    { "announced", ENUM(announced, confidence_names), IN_STATE },
    { "printed", ENUM(printed, confidence_names), IN_STATE },
    { "subject", BITS(subject), IN_STATE },
    { "spared", FLAG(spared), IN_STATE },
    { "held", ENUM(held, hold_names), IN_STATE },
    { "hooked", FLAG(hooked), IN_STATE },
    { "killed", FLAG(killed), IN_STATE },
    { "hook_awaits_step", FLAG(hook_awaits_step), IN_STATE },
    { "hook_awaits_end", FLAG(hook_awaits_end), IN_STATE },
    { "path", STRING(path) },
};
static const struct type finding_actions_type = { TABLE(finding_actions_rows) };
#undef RECORD

#define RECORD struct actions
static const struct field_row actions_rows[] = {
    { "findings", VECTOR(findings, finding_actions), IN_STATE | REQUIRED },
    { "printed_unknown", FLAG(printed_unknown), IN_STATE },
    { "report_path", STRING(report_path), IN_STATE },
    { "earlier_paths", STRINGS(earlier_paths), IN_STATE },
    { "recovered", FLAG(has_recovered), IN_STATE },
    { "ticked_at_ns", AMOUNT(ticked_at), IN_STATE },
    { "action", ENUM(action, action_names), IN_STATE },
    { "warned_at_ns", AMOUNT(warned_at), IN_STATE },
    { "warned_of", INTEGER(warned_of, TYPE_FINGERPRINT), IN_STATE },
    { "warned_under", NUMBER(warned_under, 0, UINT32_MAX), IN_STATE },
    { "warned_of_end", FLAG(was_warned_of_end), IN_STATE },
    { "undelivered", FLAG(is_undelivered), IN_STATE },
    { "told_ending", ENUM(told_ending, action_names), IN_STATE },
    { "kept", FLAG(is_kept), IN_STATE },
    { "consulted_at_ns", AMOUNT(consulted_at), IN_STATE },
    { "unanswered", FLAG(was_unanswered), IN_STATE },
    { "outage_ns", AMOUNT(outage), IN_STATE },
    { "left_alone_for", BITS(left_alone_for), IN_STATE },
    { "finishable", FLAG(is_finishable), IN_STATE },
    { "unfinishable", BITS(unfinishable), IN_STATE },
    { "owner_path", STRING(owner_path), IN_STATE },
    { "witnesses", VECTOR_OF(witnesses, uint64_t, &mark_type), IN_STATE },
    { "ledger_path", STRING(ledger.path), IN_STATE },
    { "ledger_hang", STRING(ledger.hang), IN_STATE },
    { "ledger_seen_at_ns", NUMBER(ledger.seen_at, 0, INT64_MAX / 2), IN_STATE },
    { "ledger_written_until", AMOUNT(ledger.written_until), IN_STATE },
    { "ledger_owed", STRING(ledger.owed), IN_STATE },
};
const struct type actions_type = { TABLE(actions_rows) };
#undef RECORD
