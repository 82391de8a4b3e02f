#include "format/decode.h"

#include <string.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"

#define MAX_FRAMES 4096

/* Of sets' members, counted for each wait. A small file could otherwise take hours to go through.
 */
#define MAX_MEMBERS 100000000

#define EXCERPT_SIZE 20

typedef VEC(const void *) entry_vec;

struct listed_module {
    const struct module *module;
    size_t index;
};

/* The entries that threads and frames refer to. */
struct decoder {
    const struct decode_additions *additions; /* NULL for a report */
    struct catalog *catalog;
    entry_vec stacks, modules;
    holder_set_vec holder_sets;
    VEC(struct listed_module) by_path; /* the first module with each path */
};

static char *copy_string(struct field field)
{
    return alloc_string_or_null(field_string(field));
}

static void copy_name(char name[NAME_SIZE], struct field field)
{
    snprintf(name, NAME_SIZE, "%s", field_string(field) ?: "");
}

static void copy_strings(string_vec *strings, struct field array)
{
    FIELD_EACH (item, &array)
        VEC_PUSH(strings, alloc_string(field_string(item) ?: ""));
}

/* The entry of the report's array `name` whose index is in the field. */
static const void *look_up(struct field field, const char *name, const entry_vec *list)
{
    size_t index = (size_t)field_natural(field);

    if (!field.json)
        return NULL;
    if (list->items && index < list->count)
        return list->items[index];
    field_fail(&field, "is %zu, but the length of \"%s\" is %zu", index, name, list->count);
    return NULL;
}

static int compare_paths(const void *left, const void *right)
{
    const struct listed_module *a = left, *b = right;
    return COMPARE((uintptr_t)a->module->path, (uintptr_t)b->module->path);
}

static int compare_paths_then_indexes(const void *left, const void *right)
{
    const struct listed_module *a = left, *b = right;
    return compare_paths(a, b) ?: COMPARE(a->index, b->index);
}

static void decode_modules(struct field array, struct decoder *decoder)
{
    FIELD_EACH (item, &array) {
        const struct module *module =
            catalog_module(decoder->catalog, field_string(field_required(&item, "path")) ?: "",
                           field_string(field_optional(&item, "build_id")));
        VEC_PUSH(&decoder->modules, module);
        VEC_PUSH(&decoder->by_path, (struct listed_module){ module, item.index });
    }

    size_t kept = 0;
    VEC_SORT(&decoder->by_path, compare_paths_then_indexes);
    VEC_EACH (listed, &decoder->by_path) {
        if (kept == 0 || compare_paths(listed, &decoder->by_path.items[kept - 1]) != 0)
            decoder->by_path.items[kept++] = *listed;
    }
    decoder->by_path.count = kept;
}

static const struct module *find_module(const struct field *frame, const struct decoder *decoder)
{
    const char *path = field_string(field_optional(frame, "module"));
    const struct module *indexed =
        look_up(field_optional(frame, "module_index"), "modules", &decoder->modules);

    if (indexed || !path)
        return indexed;

    struct listed_module key = { .module = catalog_module(decoder->catalog, path, NULL) };
    return (VEC_FIND(&decoder->by_path, &key, compare_paths) ?: &key)->module;
}

static struct frame decode_frame(const struct field *json, const struct decoder *decoder)
{
    AUTO_FREE char *source = secret_mask(field_string(field_optional(json, "source")));

    return (struct frame){
        .function =
            catalog_string(decoder->catalog, field_string(field_optional(json, "function"))),
        .module = find_module(json, decoder),
        .offset = field_hex(field_optional(json, "offset")),
        .file = catalog_string(decoder->catalog, field_string(field_optional(json, "file"))),
        .line = (unsigned)field_natural(field_optional(json, "line")),
        .source = catalog_string(decoder->catalog, source),
        .is_private = field_bool(field_optional(json, "private")),
        .kind = field_enum(field_optional(json, "kind"), &frame_kind_names, FRAME_NATIVE),
        .guessed = field_bool(field_optional(json, "guessed")),
        .inlined = field_bool(field_optional(json, "inlined")),
        .in_runtime = field_bool(field_optional(json, "in_runtime")),
    };
}

static const struct stack *decode_stack(const struct field *json, const struct decoder *decoder)
{
    struct field array = field_required(json, "frames");
    VEC(struct frame) frames = { 0 };

    FIELD_EACH (item, &array)
        VEC_PUSH(&frames, decode_frame(&item, decoder));
    if (frames.count > MAX_FRAMES)
        field_fail(&array, "has more than the limit of %d", MAX_FRAMES);

    struct stack stack = {
        .frames = frames.items,
        .count = frames.count,
        .complete = field_bool(field_optional(json, "complete")),
        .truncated = field_bool(field_optional(json, "truncated")),
    };
    const struct stack *kept = catalog_stack(decoder->catalog, &stack);
    VEC_FREE(&frames);
    return kept;
}

void decode_add_set(holder_vec *holders, struct field index, const holder_set_vec *sets)
{
    size_t number = (size_t)field_natural(index);

    if (number < sets->count)
        VEC_PUSH(holders, (struct holder){ .kind = HOLDER_SET, .set = sets->items[number] });
    else
        field_fail(&index, "is %zu, but there are %zu \"holder_sets\" that it may refer to", number,
                   sets->count);
}

static void add_ids(holder_vec *holders, enum holder_kind kind, struct field array)
{
    FIELD_EACH (item, &array)
        VEC_PUSH(holders, (struct holder){ .kind = kind, .id = field_natural(item) });
}

static void decode_holder_ids(const struct field *json, holder_vec *holders,
                              const holder_set_vec *sets)
{
    struct field numbers = field_optional(json, "holder_sets");

    add_ids(holders, HOLDER_THREAD, field_optional(json, "holders"));
    add_ids(holders, HOLDER_OUTSIDE, field_optional(json, "outside_holders"));
    FIELD_EACH (item, &numbers)
        decode_add_set(holders, item, sets);
}

static void decode_holders(const struct field *json, holder_vec *holders,
                           const struct decoder *decoder)
{
    (decoder->additions ? decoder->additions->holders : decode_holder_ids)(json, holders,
                                                                           &decoder->holder_sets);
}

/* The decoder learns of them only at the end, so that no set can have another as a member. */
static void decode_holder_sets(struct field array, struct decoder *decoder)
{
    holder_set_vec sets = { 0 };

    FIELD_EACH (item, &array) {
        struct holder_set set = { .is_guess = field_bool(field_optional(&item, "guessed")) };

        decode_holders(&item, &set.members, decoder);
        VEC_PUSH(&sets, catalog_holders(decoder->catalog, &set));
        VEC_FREE(&set.members);
    }
    decoder->holder_sets = sets;
}

static size_t count_members(const struct wait *wait)
{
    size_t count = 0;

    VEC_EACH (holder, &wait->holders) {
        if (holder->set && !holder->set->has_only_sharers)
            count += holder->set->members.count;
    }
    return count;
}

static void limit_members(const struct field *processes, const struct snapshot *snapshot)
{
    size_t count = 0;

    VEC_EACH (process, &snapshot->processes) {
        VEC_EACH (thread, &process->threads)
            count += count_members(&thread->wait);
        VEC_EACH (task, &process->tasks)
            count += count_members(&task->wait);
    }
    if (count > MAX_MEMBERS)
        field_fail(processes, "has more pairs of a wait and a holder than the limit of %d",
                   MAX_MEMBERS);
}

static void decode_wait(const struct field *json, struct wait *wait, const struct decoder *decoder)
{
    bool timed = field_bool(field_optional(json, "timed"));

    wait->kind = field_enum(field_required(json, "kind"), &wait_kind_names, WAIT_OTHER);
    wait->deadline = field_enum(field_optional(json, "deadline"), &deadline_names,
                                timed ? DEADLINE_APPLICATION : DEADLINE_NONE);
    wait->call = copy_string(field_optional(json, "call"));
    wait->object = copy_string(field_optional(json, "object"));
    wait->vanished_owner = field_natural(field_optional(json, "vanished_owner"));
    if (decoder->additions)
        decoder->additions->wait(json, wait);
    decode_holders(json, &wait->holders, decoder);
}

static void decode_position(const struct field *json, const struct stack **stack, struct wait *wait,
                            const struct decoder *decoder)
{
    struct field field = field_optional(json, "wait");

    *stack = look_up(field_optional(json, "stack"), "stacks", &decoder->stacks);
    if (field.json)
        decode_wait(&field, wait, decoder);
}

static void decode_thread(const struct field *json, struct thread *thread,
                          const struct decoder *decoder)
{
    thread->tid = field_natural(field_required(json, "tid"));
    copy_name(thread->name, field_optional(json, "name"));
    copy_name(thread->runtime_name, field_optional(json, "runtime_name"));
    thread->is_daemon = field_bool(field_optional(json, "daemon"));
    thread->state = field_enum(field_optional(json, "state"), &thread_state_names, THREAD_UNKNOWN);
    thread->role = field_enum(field_optional(json, "role"), &thread_role_names, ROLE_APPLICATION);
    thread->in_crash_handler = field_bool(field_optional(json, "in_crash_handler"));
    thread->gap = field_enum(field_optional(json, "no_stack"), &stack_gap_names, GAP_NONE);
    decode_position(json, &thread->stack, &thread->wait, decoder);
    if (decoder->additions)
        decoder->additions->thread(json, thread);
}

static void decode_task(const struct field *json, struct task *task, const struct decoder *decoder)
{
    task->id = field_hex(field_required(json, "id"));
    copy_name(task->name, field_optional(json, "name"));
    task->is_main = field_bool(field_optional(json, "main"));
    task->thread = field_natural(field_optional(json, "thread"));
    decode_position(json, &task->stack, &task->wait, decoder);
}

static void decode_process(const struct field *json, struct process *process,
                           const struct decoder *decoder)
{
    struct field rank = field_optional(json, "rank");

    process->pid = field_natural(field_required(json, "pid"));
    process->ppid = field_natural(field_optional(json, "ppid"));
    process->host = catalog_string(decoder->catalog, field_string(field_optional(json, "host")));
    process->local_pid = field_natural(field_optional(json, "local_pid"));
    process->sample.start_time = (uint64_t)field_number(field_optional(json, "start_time"), 0x1p53);
    copy_name(process->name, field_optional(json, "name"));
    process->runtime =
        catalog_string(decoder->catalog, field_string(field_optional(json, "runtime")));
    process->phase = field_enum(field_optional(json, "phase"), &process_phase_names, PHASE_RUNNING);
    process->rank = rank.json ? field_natural(rank) : NO_RANK;
    process->world_size = field_natural(field_optional(json, "world_size"));
    if (decoder->additions)
        decoder->additions->process(json, process);

    struct field threads = field_required(json, "threads");
    FIELD_EACH (item, &threads)
        decode_thread(&item, VEC_PUSH(&process->threads, (struct thread){ 0 }), decoder);

    struct field tasks = field_optional(json, "tasks");
    FIELD_EACH (item, &tasks)
        decode_task(&item, VEC_PUSH(&process->tasks, (struct task){ 0 }), decoder);
}

static void decode_processes(const struct field *json, struct snapshot *snapshot,
                             const struct decode_additions *additions)
{
    struct decoder decoder = { additions, .catalog = snapshot->catalog };
    struct field stacks = field_optional(json, "stacks");
    struct field processes = field_required(json, "processes");

    decode_modules(field_optional(json, "modules"), &decoder);
    decode_holder_sets(field_optional(json, "holder_sets"), &decoder);
    FIELD_EACH (item, &stacks)
        VEC_PUSH(&decoder.stacks, decode_stack(&item, &decoder));
    FIELD_EACH (item, &processes)
        decode_process(&item, VEC_PUSH(&snapshot->processes, (struct process){ 0 }), &decoder);
    snapshot_sort(snapshot);
    limit_members(&processes, snapshot);

    VEC_FREE(&decoder.holder_sets);
    VEC_FREE(&decoder.stacks);
    VEC_FREE(&decoder.modules);
    VEC_FREE(&decoder.by_path);
}

static void decode_threads(const struct field *json, struct finding *finding)
{
    struct field threads = field_optional(json, "threads");
    struct field culprits = field_optional(json, "culprits");

    FIELD_EACH (item, &threads)
        VEC_PUSH(&finding->threads, field_natural(item));
    FIELD_EACH (item, &culprits) {
        pid_t tid = field_natural(item);
        if (item.index < finding->threads.count && finding->threads.items[item.index] == tid)
            finding->culprits++;
        else
            field_fail(&culprits, "must be the first of the finding's \"threads\"");
    }
}

static void decode_crash(struct field json, struct crash *crash)
{
    struct field address = field_optional(&json, "address");

    crash->signal = copy_string(field_optional(&json, "signal"));
    crash->code = copy_string(field_optional(&json, "code"));
    crash->fatal_signal = copy_string(field_optional(&json, "fatal_signal"));
    crash->has_address = field_string(address) != NULL;
    crash->address = field_hex(address);
}

void decode_places(struct field array, place_vec *places)
{
    FIELD_EACH (item, &array) {
        struct place *place = VEC_PUSH(places, (struct place){ 0 });

        place->tid = field_natural(field_required(&item, "tid"));
        place->task = copy_string(field_optional(&item, "task"));
        place->function = copy_string(field_optional(&item, "function"));
        place->file = copy_string(field_optional(&item, "file"));
        place->line = (unsigned)field_natural(field_optional(&item, "line"));
        place->source = secret_mask(field_string(field_optional(&item, "source")));
        place->is_private = field_bool(field_optional(&item, "private"));
    }
}

static void decode_finding(const struct field *json, struct finding *finding)
{
    struct field kind = field_required(json, "kind");

    finding->kind = field_enum(kind, &finding_kind_names, FINDING_UNKNOWN);
    if (finding->kind == FINDING_UNKNOWN)
        finding->later_kind = copy_string(kind);
    finding->confidence =
        field_enum(field_optional(json, "confidence"), &confidence_names, CONFIDENCE_NONE);
    finding->fingerprint = field_hex(field_required(json, "fingerprint"));
    finding->summary = copy_string(field_optional(json, "summary"));
    copy_strings(&finding->evidence, field_optional(json, "evidence"));
    finding->advice = copy_string(field_optional(json, "advice"));
    finding->in_exit = field_bool(field_optional(json, "in_exit"));
    decode_crash(field_optional(json, "crash"), &finding->crash);
    decode_places(field_optional(json, "blame"), &finding->blame);
    decode_threads(json, finding);
}

static void decode_job(struct field json, struct job_identity *job)
{
    job->scheduler = copy_string(field_optional(&json, "scheduler"));
    job->id = copy_string(field_optional(&json, "id"));
    job->task = copy_string(field_optional(&json, "task"));
    job->own_id = copy_string(field_optional(&json, "own_id"));
    job->user = copy_string(field_optional(&json, "user"));
    job->name = copy_string(field_optional(&json, "name"));
    job->queue = copy_string(field_optional(&json, "queue"));
    job->account = copy_string(field_optional(&json, "account"));
    job->output = copy_string(field_optional(&json, "output"));
    job->cpus = field_natural(field_optional(&json, "cpus"));
    job->nodes = field_natural(field_optional(&json, "nodes"));
    job->node_list = copy_string(field_optional(&json, "node_list"));
    copy_strings(&job->command, field_optional(&json, "command"));
    secret_mask_arguments(&job->command);
}

static void decode_time(const struct field *json, struct timespec *time)
{
    struct field field = field_optional(json, "time");
    const char *text = field_string(field);
    struct tm parts = { 0 };

    if (!text)
        return;

    const char *rest = strptime(text, "%FT%T%z", &parts);
    if (!rest || *rest)
        field_fail(&field, "must be written like 2026-01-31T23:59:00Z");

    long zone = parts.tm_gmtoff; /* timegm() resets it */
    time->tv_sec = timegm(&parts) - zone;
    time->tv_nsec = (long)field_number(field_optional(json, "time_ms"), 999) * MILLISECOND;
}

static duration decode_seconds(struct field field)
{
    double seconds = field_number(field, duration_seconds(DURATION_MAX));
    return (duration)(seconds * 1000 + 0.5) * MILLISECOND;
}

void decode_snapshot(const struct field *json, struct snapshot *snapshot,
                     const struct decode_additions *additions)
{
    snapshot->version = copy_string(field_optional(json, "version"));
    snapshot->host = alloc_string(field_string(field_optional(json, "host")) ?: "unknown");
    decode_time(json, &snapshot->time);
    decode_job(field_optional(json, "job"), &snapshot->job);
    decode_processes(json, snapshot, additions);
    copy_strings(&snapshot->warnings, field_optional(json, "warnings"));
}

static void read_report(const struct field *json, struct report *report)
{
    struct judgement *judgement = &report->judgement;

    judgement->verdict =
        field_enum(field_required(json, "verdict"), &verdict_names, VERDICT_UNKNOWN);
    report->action = field_enum(field_optional(json, "action"), &action_names, ACTION_NONE);
    judgement->quiet_for = decode_seconds(field_optional(json, "quiet_for_s"));

    struct field findings = field_required(json, "findings");
    FIELD_EACH (item, &findings)
        decode_finding(&item, VEC_PUSH(&judgement->findings, (struct finding){ 0 }));
    decode_snapshot(json, &report->snapshot, NULL);
}

const struct document report_document = {
    .name = "report",
    .format = REPORT_FORMAT,
    .writers = "--report, --record or --format json",
    .reader = "show",
    .read = read_report,
};

static char *check_format(const struct document *document, const cJSON *json)
{
    const cJSON *format = cJSON_GetObjectItemCaseSensitive(json, "format");
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(json, "type"));

    if (!cJSON_IsNumber(format) || format->valueint < 1)
        return alloc_format("not a hangdog %s: it has no \"format\" number", document->name);
    if (strcmp(type ?: report_document.name, document->name) != 0)
        return alloc_format("this is a %.20s, but 'hangdog %s' takes the %ss that %s writes",
                            type ?: report_document.name, document->reader, document->name,
                            document->writers);
    if (format->valuedouble > document->format)
        return alloc_format("the %s has format %g, but this hangdog reads only format %d; "
                            "use a newer hangdog",
                            document->name, format->valuedouble, document->format);
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): cJSON limits the depth
static void restore_strings(cJSON *json)
{
    if (cJSON_IsString(json))
        text_restore(json->valuestring);
    for (cJSON *child = json->child; child; child = child->next)
        restore_strings(child);
}

static char *explain_syntax(const char *text, size_t size, size_t at, size_t *line)
{
    int length = size - at < EXCERPT_SIZE ? (int)(size - at) : EXCERPT_SIZE;

    for (size_t i = 0; i < at; i++)
        *line += text[i] == '\n';
    return alloc_format("invalid JSON near '%.*s'", length, text + at);
}

char *decode(const struct document *document, const char *text, size_t size, struct report *report,
             size_t *line)
{
    const char *end = text;
    cJSON *json = cJSON_ParseWithLengthOpts(text, size, &end, false);

    if (!json)
        return explain_syntax(text, size, (size_t)(end - text), line);

    char *fault = check_format(document, json);
    if (!fault && document->keeps_bytes)
        restore_strings(json);
    if (!fault)
        document->read(&(struct field){ .json = json, .fault = &fault }, report);
    cJSON_Delete(json);
    return fault;
}
