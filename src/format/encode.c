#include "format/encode.h"

#include <cJSON.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/ids.h"
#include "format/numbering.h"

/* The entries that threads and frames share. The catalog makes equal ones the same pointer. */
struct shared {
    struct numbering stacks, modules;
    struct numbering paths;
    VEC(const void *) first_with_path; /* a module, by the path's number */
};

/* Adds `item` to an object under `key`, which must be static, or to an array if `key` is NULL. */
static cJSON *add(cJSON *parent, const char *key, cJSON *item)
{
    if (key)
        cJSON_AddItemToObjectCS(parent, key, alloc_checked(item));
    else
        cJSON_AddItemToArray(parent, alloc_checked(item));
    return item;
}

static void add_string(cJSON *parent, const char *key, const char *bytes)
{
    if (!bytes)
        return;

    AUTO_FREE char *clean = text_clean(bytes, TEXT_FOR_JSON);
    add(parent, key, cJSON_CreateString(clean));
}

static void add_integer(cJSON *parent, const char *key, int64_t value)
{
    add(parent, key, cJSON_CreateNumber((double)value));
}

static void add_if_true(cJSON *parent, const char *key, bool value)
{
    if (value)
        add(parent, key, cJSON_CreateTrue());
}

/* An enum's first value is its default, which is left out. */
static void add_unless_default(cJSON *parent, const char *key, const struct names *names,
                               unsigned value)
{
    if (value != 0)
        add_string(parent, key, names->items[value]);
}

static void add_strings(cJSON *parent, const char *key, const string_vec *strings)
{
    cJSON *array = add(parent, key, cJSON_CreateArray());

    VEC_EACH (string, strings)
        add_string(array, NULL, *string);
}

static void add_ids(cJSON *parent, const char *key, const pid_t *ids, size_t count)
{
    cJSON *array = add(parent, key, cJSON_CreateArray());

    for (size_t i = 0; i < count; i++)
        add_integer(array, NULL, ids[i]);
}

/* The fraction has its own field, since jq and many others cannot read a date that has one. */
static void add_time(cJSON *json, struct timespec time)
{
    char text[64];
    struct tm utc;

    if (time.tv_sec == 0 || !gmtime_r(&time.tv_sec, &utc))
        return;
    strftime(text, sizeof text, "%FT%TZ", &utc);
    add_string(json, "time", text);
    if (time.tv_nsec >= MILLISECOND)
        add_integer(json, "time_ms", time.tv_nsec / MILLISECOND);
}

static void encode_job(cJSON *json, const struct job_identity *job)
{
    add_string(json, "scheduler", job->scheduler);
    add_string(json, "id", job->id);
    add_string(json, "task", job->task);
    add_string(json, "own_id", job->own_id);
    add_string(json, "user", job->user);
    if (job->command.count > 0)
        add_strings(json, "command", &job->command);
}

static void encode_crash(cJSON *json, const struct crash *crash)
{
    AUTO_FREE char *address = alloc_format("0x%" PRIx64, crash->address);

    add_string(json, "signal", crash->signal);
    add_string(json, "code", crash->code);
    add_string(json, "address", crash->has_address ? address : NULL);
    add_string(json, "fatal_signal", crash->fatal_signal);
}

static void encode_finding(cJSON *json, const struct finding *finding)
{
    AUTO_FREE char *fingerprint = alloc_format("%016" PRIx64, finding->fingerprint);

    add_string(json, "kind", finding_kind_name(finding));
    add_unless_default(json, "confidence", &confidence_names, finding->confidence);
    add_string(json, "fingerprint", fingerprint);
    add_string(json, "summary", finding->summary);
    add_strings(json, "evidence", &finding->evidence);
    add_string(json, "advice", finding->advice);
    add_ids(json, "threads", finding->threads.items, finding->threads.count);
    if (finding->culprits > 0)
        add_ids(json, "culprits", finding->threads.items, finding->culprits);
    add_if_true(json, "in_exit", finding->in_exit);
    if (finding->crash.signal)
        encode_crash(add(json, "crash", cJSON_CreateObject()), &finding->crash);
}

static void encode_wait(cJSON *json, const struct wait *wait)
{
    AUTO(ids_clear) pid_vec holders = ids_of_holders(wait);
    AUTO(ids_clear) pid_vec outside = ids_of_outside_holders(wait);
    bool timed = wait->deadline == DEADLINE_APPLICATION || wait->deadline == DEADLINE_GIVE_UP;

    add_string(json, "kind", wait_kind_names.items[wait->kind]);
    add(json, "timed", cJSON_CreateBool(timed));
    add_unless_default(json, "deadline", &deadline_names, wait->deadline);
    add_string(json, "call", wait->call);
    add_string(json, "object", wait->object);
    add_ids(json, "holders", holders.items, holders.count);
    if (outside.count > 0)
        add_ids(json, "outside_holders", outside.items, outside.count);
    if (wait->vanished_owner > 0)
        add_integer(json, "vanished_owner", wait->vanished_owner);
}

static void encode_thread(cJSON *json, const struct thread *thread, struct shared *shared)
{
    add_integer(json, "tid", thread->tid);
    add_string(json, "name", thread->name);
    add_string(json, "state", thread_state_names.items[thread->state]);
    add_unless_default(json, "role", &thread_role_names, thread->role);
    add_if_true(json, "in_crash_handler", thread->in_crash_handler);
    if (thread->stack)
        add_integer(json, "stack", (int64_t)numbering_get(&shared->stacks, thread->stack));
    else
        add_unless_default(json, "no_stack", &stack_gap_names, thread->gap);
    if (thread->wait.kind != WAIT_NONE)
        encode_wait(add(json, "wait", cJSON_CreateObject()), &thread->wait);
}

static void encode_process(cJSON *json, const struct process *process, struct shared *shared)
{
    add_integer(json, "pid", process->pid);
    add_integer(json, "ppid", process->ppid);
    if (process->sample.start_time)
        cJSON_AddNumberToObject(json, "start_time", (double)process->sample.start_time);
    add_string(json, "name", process->name);
    add_string(json, "runtime", process->runtime);
    add_unless_default(json, "phase", &process_phase_names, process->phase);
    if (process->rank != NO_RANK)
        add_integer(json, "rank", process->rank);
    if (process->world_size > 0)
        add_integer(json, "world_size", process->world_size);

    cJSON *threads = add(json, "threads", cJSON_CreateArray());
    VEC_EACH (thread, &process->threads)
        encode_thread(add(threads, NULL, cJSON_CreateObject()), thread, shared);
}

/* A path can stand for several files: in two containers, or before and after an upgrade. */
static void add_location(cJSON *json, const struct frame *frame, struct shared *shared)
{
    AUTO_FREE char *offset = alloc_format("0x%" PRIx64, frame->offset);
    size_t module = numbering_get(&shared->modules, frame->module);
    size_t path = numbering_get(&shared->paths, frame->module->path);

    add_string(json, "module", frame->module->path);
    if (path >= shared->first_with_path.count)
        VEC_PUSH(&shared->first_with_path, frame->module);
    else if (shared->first_with_path.items[path] != frame->module)
        add_integer(json, "module_index", (int64_t)module);
    add_string(json, "offset", offset);
}

static void encode_frame(cJSON *json, const struct frame *frame, struct shared *shared)
{
    add_string(json, "function", frame->function);
    if (frame->module)
        add_location(json, frame, shared);
    add_string(json, "file", frame->file);
    if (frame->line > 0)
        add_integer(json, "line", frame->line);
    add_unless_default(json, "kind", &frame_kind_names, frame->kind);
    add_if_true(json, "guessed", frame->guessed);
    add_if_true(json, "inlined", frame->inlined);
}

static void encode_stack(cJSON *json, const struct stack *stack, struct shared *shared)
{
    add(json, "complete", cJSON_CreateBool(stack->complete));
    add_if_true(json, "truncated", stack->truncated);

    cJSON *frames = add(json, "frames", cJSON_CreateArray());
    for (size_t i = 0; i < stack->count; i++)
        encode_frame(add(frames, NULL, cJSON_CreateObject()), &stack->frames[i], shared);
}

static void encode_module(cJSON *json, const struct module *module)
{
    add_string(json, "path", module->path);
    add_string(json, "build_id", module->build_id);
}

static void add_snapshot(cJSON *json, const struct snapshot *snapshot)
{
    struct shared shared = { 0 };

    cJSON *processes = add(json, "processes", cJSON_CreateArray());
    VEC_EACH (process, &snapshot->processes)
        encode_process(add(processes, NULL, cJSON_CreateObject()), process, &shared);

    cJSON *stacks = add(json, "stacks", cJSON_CreateArray());
    VEC_EACH (stack, &shared.stacks.seen)
        encode_stack(add(stacks, NULL, cJSON_CreateObject()), *stack, &shared);

    cJSON *modules = add(json, "modules", cJSON_CreateArray());
    VEC_EACH (module, &shared.modules.seen)
        encode_module(add(modules, NULL, cJSON_CreateObject()), *module);

    numbering_clear(&shared.stacks);
    numbering_clear(&shared.modules);
    numbering_clear(&shared.paths);
    VEC_FREE(&shared.first_with_path);
}

char *encode_report(const struct report *report)
{
    cJSON *json = alloc_checked(cJSON_CreateObject());
    int64_t quiet_ms = report->judgement.quiet_for / MILLISECOND;

    /* This comes first: it is how a reader finds the next report after a torn one. */
    add_integer(json, "format", REPORT_FORMAT);
    add_string(json, "version", report->snapshot.version);
    add_string(json, "host", report->snapshot.host);
    add_time(json, report->snapshot.time);
    encode_job(add(json, "job", cJSON_CreateObject()), &report->snapshot.job);
    add_string(json, "verdict", verdict_names.items[report->judgement.verdict]);
    add(json, "quiet_for_s", cJSON_CreateNumber((double)quiet_ms / 1000));

    cJSON *findings = add(json, "findings", cJSON_CreateArray());
    VEC_EACH (finding, &report->judgement.findings)
        encode_finding(add(findings, NULL, cJSON_CreateObject()), finding);

    add_snapshot(json, &report->snapshot);
    add_strings(json, "warnings", &report->snapshot.warnings);

    char *line = alloc_checked(cJSON_PrintUnformatted(json));
    cJSON_Delete(json);
    return line;
}
