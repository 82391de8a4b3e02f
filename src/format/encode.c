#include "format/encode.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/ids.h"

/* The entries that threads and frames share. The catalog makes equal ones the same pointer. */
struct encoder {
    const struct encode_additions *additions; /* NULL for a report */
    struct numbering stacks, modules, holder_sets;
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

void encode_string(cJSON *object, const char *key, const char *bytes)
{
    if (bytes)
        add(object, key, cJSON_CreateString(bytes));
}

cJSON *encode_array(cJSON *object, const char *key)
{
    return add(object, key, cJSON_CreateArray());
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is that of the format
static void clean_strings(cJSON *json, enum text_use use)
{
    if (cJSON_IsString(json))
        alloc_replace(&json->valuestring, text_clean(json->valuestring, use));
    for (cJSON *child = json->child; child; child = child->next)
        clean_strings(child, use);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is that of the format
static void drop_private_lines(cJSON *json)
{
    if (cJSON_IsObject(json) && cJSON_GetObjectItemCaseSensitive(json, "private"))
        cJSON_DeleteItemFromObjectCaseSensitive(json, "source");
    for (cJSON *child = json->child; child; child = child->next)
        drop_private_lines(child);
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
        encode_string(parent, key, names->items[value]);
}

static void add_strings(cJSON *parent, const char *key, const string_vec *strings)
{
    cJSON *array = encode_array(parent, key);

    VEC_EACH (string, strings)
        encode_string(array, NULL, *string);
}

static void add_ids(cJSON *parent, const char *key, const pid_t *ids, size_t count)
{
    cJSON *array = encode_array(parent, key);

    for (size_t i = 0; i < count; i++)
        add_integer(array, NULL, ids[i]);
}

/* The fraction has its own field, since jq and many others cannot read a date that has one. */
static void add_time(cJSON *json, struct timespec time)
{
    if (time.tv_sec == 0)
        return;
    encode_string(json, "time", duration_format_date(time.tv_sec, DATE_FOR_JSON).text);
    if (time.tv_nsec >= MILLISECOND)
        add_integer(json, "time_ms", time.tv_nsec / MILLISECOND);
}

static void encode_job(cJSON *json, const struct job_identity *job)
{
    encode_string(json, "scheduler", job->scheduler);
    encode_string(json, "id", job->id);
    encode_string(json, "task", job->task);
    encode_string(json, "own_id", job->own_id);
    encode_string(json, "user", job->user);
    encode_string(json, "name", job->name);
    encode_string(json, "queue", job->queue);
    encode_string(json, "account", job->account);
    encode_string(json, "output", job->output);
    if (job->cpus)
        add_integer(json, "cpus", job->cpus);
    if (job->nodes)
        add_integer(json, "nodes", job->nodes);
    encode_string(json, "node_list", job->node_list);
    if (job->command.count > 0)
        add_strings(json, "command", &job->command);
}

static void encode_crash(cJSON *json, const struct crash *crash)
{
    AUTO_FREE char *address = alloc_format("0x%" PRIx64, crash->address);

    encode_string(json, "signal", crash->signal);
    encode_string(json, "code", crash->code);
    encode_string(json, "address", crash->has_address ? address : NULL);
    encode_string(json, "fatal_signal", crash->fatal_signal);
}

static void encode_place(cJSON *json, const struct place *place)
{
    add_integer(json, "tid", place->tid);
    encode_string(json, "task", place->task);
    encode_string(json, "function", place->function);
    encode_string(json, "file", place->file);
    if (place->line > 0)
        add_integer(json, "line", place->line);
    encode_string(json, "source", place->source);
    add_if_true(json, "private", place->is_private);
}

void encode_places(cJSON *object, const char *key, const place_vec *places)
{
    cJSON *array = places->count ? encode_array(object, key) : NULL;

    VEC_EACH (place, places)
        encode_place(add(array, NULL, cJSON_CreateObject()), place);
}

static void encode_finding(cJSON *json, const struct finding *finding)
{
    AUTO_FREE char *fingerprint = alloc_format("%016" PRIx64, finding->fingerprint);

    encode_string(json, "kind", finding_kind_name(finding));
    add_unless_default(json, "confidence", &confidence_names, finding->confidence);
    encode_string(json, "fingerprint", fingerprint);
    encode_string(json, "summary", finding->summary);
    add_strings(json, "evidence", &finding->evidence);
    encode_string(json, "advice", finding->advice);
    encode_places(json, "blame", &finding->blame);
    add_ids(json, "threads", finding->threads.items, finding->threads.count);
    if (finding->culprits > 0)
        add_ids(json, "culprits", finding->threads.items, finding->culprits);
    add_if_true(json, "in_exit", finding->in_exit);
    if (finding->crash.signal)
        encode_crash(add(json, "crash", cJSON_CreateObject()), &finding->crash);
}

/* Of a set, only the first few are repeated here. The report has the whole once. */
static void add_holder_ids(cJSON *json, const holder_vec *holders, struct numbering *sets)
{
    AUTO(ids_clear) pid_vec inside = ids_of_holders(holders, IDS_IN_JOB, FEW_HOLDERS);
    AUTO(ids_clear) pid_vec outside = ids_of_holders(holders, IDS_OUTSIDE, FEW_HOLDERS);
    cJSON *numbers = NULL;

    add_ids(json, "holders", inside.items, inside.count);
    if (outside.count > 0)
        add_ids(json, "outside_holders", outside.items, outside.count);
    VEC_EACH (holder, holders) {
        if (!holder->set || holder->set->has_only_sharers)
            continue;
        numbers = numbers ?: encode_array(json, "holder_sets");
        add_integer(numbers, NULL, (int64_t)numbering_get(sets, holder->set));
    }
}

static void add_holders(cJSON *json, const holder_vec *holders, struct encoder *encoder)
{
    (encoder->additions ? encoder->additions->holders : add_holder_ids)(json, holders,
                                                                        &encoder->holder_sets);
}

static void encode_holder_set(cJSON *json, const struct holder_set *set, struct encoder *encoder)
{
    add_holders(json, &set->members, encoder);
    add_if_true(json, "guessed", set->is_guess);
}

static void encode_wait(cJSON *json, const struct wait *wait, struct encoder *encoder)
{
    bool timed = wait->deadline == DEADLINE_APPLICATION || wait->deadline == DEADLINE_GIVE_UP;

    encode_string(json, "kind", wait_kind_names.items[wait->kind]);
    add(json, "timed", cJSON_CreateBool(timed));
    add_unless_default(json, "deadline", &deadline_names, wait->deadline);
    encode_string(json, "call", wait->call);
    encode_string(json, "object", wait->object);
    add_holders(json, &wait->holders, encoder);
    if (encoder->additions)
        encoder->additions->wait(json, wait);
    if (wait->vanished_owner > 0)
        add_integer(json, "vanished_owner", wait->vanished_owner);
}

static void encode_position(cJSON *json, const struct stack *stack, const struct wait *wait,
                            struct encoder *encoder)
{
    if (stack)
        add_integer(json, "stack", (int64_t)numbering_get(&encoder->stacks, stack));
    if (wait->kind != WAIT_NONE)
        encode_wait(add(json, "wait", cJSON_CreateObject()), wait, encoder);
}

static void encode_thread(cJSON *json, const struct thread *thread, struct encoder *encoder)
{
    add_integer(json, "tid", thread->tid);
    encode_string(json, "name", thread->name);
    encode_string(json, "runtime_name", *thread->runtime_name ? thread->runtime_name : NULL);
    add_if_true(json, "daemon", thread->is_daemon);
    encode_string(json, "state", thread_state_names.items[thread->state]);
    add_unless_default(json, "role", &thread_role_names, thread->role);
    add_if_true(json, "in_crash_handler", thread->in_crash_handler);
    if (!thread->stack)
        add_unless_default(json, "no_stack", &stack_gap_names, thread->gap);
    if (encoder->additions)
        encoder->additions->thread(json, thread);
    encode_position(json, thread->stack, &thread->wait, encoder);
}

static void encode_task(cJSON *json, const struct task *task, struct encoder *encoder)
{
    AUTO_FREE char *id = alloc_format("0x%" PRIx64, task->id);

    encode_string(json, "id", id);
    encode_string(json, "name", task->name);
    add_if_true(json, "main", task->is_main);
    if (task->thread)
        add_integer(json, "thread", task->thread);
    encode_position(json, task->stack, &task->wait, encoder);
}

static void encode_process(cJSON *json, const struct process *process, struct encoder *encoder)
{
    add_integer(json, "pid", process->pid);
    add_integer(json, "ppid", process->ppid);
    encode_string(json, "host", process->host);
    if (process->local_pid)
        add_integer(json, "local_pid", process->local_pid);
    if (process->sample.start_time)
        cJSON_AddNumberToObject(json, "start_time", (double)process->sample.start_time);
    encode_string(json, "name", process->name);
    encode_string(json, "runtime", process->runtime);
    add_unless_default(json, "phase", &process_phase_names, process->phase);
    if (process->rank != NO_RANK)
        add_integer(json, "rank", process->rank);
    if (process->world_size > 0)
        add_integer(json, "world_size", process->world_size);
    if (encoder->additions)
        encoder->additions->process(json, process);

    cJSON *threads = encode_array(json, "threads");
    VEC_EACH (thread, &process->threads)
        encode_thread(add(threads, NULL, cJSON_CreateObject()), thread, encoder);

    cJSON *tasks = process->tasks.count ? encode_array(json, "tasks") : NULL;
    VEC_EACH (task, &process->tasks)
        encode_task(add(tasks, NULL, cJSON_CreateObject()), task, encoder);
}

/* A path can stand for several files: in two containers, or before and after an upgrade. */
static void add_location(cJSON *json, const struct frame *frame, struct encoder *encoder)
{
    AUTO_FREE char *offset = alloc_format("0x%" PRIx64, frame->offset);
    size_t module = numbering_get(&encoder->modules, frame->module);
    size_t path = numbering_get(&encoder->paths, frame->module->path);

    encode_string(json, "module", frame->module->path);
    if (path >= encoder->first_with_path.count)
        VEC_PUSH(&encoder->first_with_path, frame->module);
    else if (encoder->first_with_path.items[path] != frame->module)
        add_integer(json, "module_index", (int64_t)module);
    encode_string(json, "offset", offset);
}

static void encode_frame(cJSON *json, const struct frame *frame, struct encoder *encoder)
{
    encode_string(json, "function", frame->function);
    if (frame->module)
        add_location(json, frame, encoder);
    encode_string(json, "file", frame->file);
    if (frame->line > 0)
        add_integer(json, "line", frame->line);
    add_unless_default(json, "kind", &frame_kind_names, frame->kind);
    add_if_true(json, "guessed", frame->guessed);
    add_if_true(json, "inlined", frame->inlined);
    add_if_true(json, "in_runtime", frame->in_runtime);
    encode_string(json, "source", encoder->additions ? frame->source : NULL);
    add_if_true(json, "private", encoder->additions && frame->is_private);
}

static void encode_stack(cJSON *json, const struct stack *stack, struct encoder *encoder)
{
    add(json, "complete", cJSON_CreateBool(stack->complete));
    add_if_true(json, "truncated", stack->truncated);

    cJSON *frames = encode_array(json, "frames");
    for (size_t i = 0; i < stack->count; i++)
        encode_frame(add(frames, NULL, cJSON_CreateObject()), &stack->frames[i], encoder);
}

static void encode_module(cJSON *json, const struct module *module)
{
    encode_string(json, "path", module->path);
    encode_string(json, "build_id", module->build_id);
}

static void add_processes(cJSON *json, const struct snapshot *snapshot,
                          const struct encode_additions *additions)
{
    struct encoder encoder = { .additions = additions };

    cJSON *processes = encode_array(json, "processes");
    VEC_EACH (process, &snapshot->processes)
        encode_process(add(processes, NULL, cJSON_CreateObject()), process, &encoder);

    cJSON *stacks = encode_array(json, "stacks");
    VEC_EACH (stack, &encoder.stacks.seen)
        encode_stack(add(stacks, NULL, cJSON_CreateObject()), *stack, &encoder);

    cJSON *modules = encode_array(json, "modules");
    VEC_EACH (module, &encoder.modules.seen)
        encode_module(add(modules, NULL, cJSON_CreateObject()), *module);

    cJSON *sets = encoder.holder_sets.seen.count ? encode_array(json, "holder_sets") : NULL;
    VEC_EACH (set, &encoder.holder_sets.seen)
        encode_holder_set(add(sets, NULL, cJSON_CreateObject()), *set, &encoder);

    numbering_clear(&encoder.holder_sets);
    numbering_clear(&encoder.stacks);
    numbering_clear(&encoder.modules);
    numbering_clear(&encoder.paths);
    VEC_FREE(&encoder.first_with_path);
}

cJSON *encode_begin(int format, const char *type, const struct snapshot *snapshot)
{
    cJSON *json = alloc_checked(cJSON_CreateObject());

    /* This comes first: it is how a reader finds the next object after a torn one. */
    add_integer(json, "format", format);
    encode_string(json, "type", type);
    encode_string(json, "version", snapshot->version);
    encode_string(json, "host", snapshot->host);
    add_time(json, snapshot->time);
    encode_job(add(json, "job", cJSON_CreateObject()), &snapshot->job);
    return json;
}

char *encode_finish(cJSON *json, const struct snapshot *snapshot,
                    const struct encode_additions *additions)
{
    add_processes(json, snapshot, additions);
    add_strings(json, "warnings", &snapshot->warnings);
    if (snapshot->is_for_others)
        drop_private_lines(json);
    clean_strings(json, additions ? TEXT_REVERSIBLE : TEXT_FOR_JSON);

    char *line = alloc_checked(cJSON_PrintUnformatted(json));
    cJSON_Delete(json);
    return line;
}

char *encode_report(const struct report *report)
{
    const struct judgement *judgement = &report->judgement;
    cJSON *json = encode_begin(REPORT_FORMAT, NULL, &report->snapshot);
    int64_t quiet_ms = judgement->quiet_for / MILLISECOND;

    encode_string(json, "verdict", verdict_names.items[judgement->verdict]);
    encode_string(json, "action", action_names.items[report->action]);
    add(json, "quiet_for_s", cJSON_CreateNumber((double)quiet_ms / 1000));

    cJSON *findings = encode_array(json, "findings");
    VEC_EACH (finding, &judgement->findings)
        encode_finding(add(findings, NULL, cJSON_CreateObject()), finding);
    return encode_finish(json, &report->snapshot, NULL);
}
