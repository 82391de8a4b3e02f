#include "format/decode.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/numbering.h"
#include "base/secret.h"
#include "base/text.h"
#include "model/fields.h"

/* Of sets' members, counted for each wait. A small file could otherwise take hours to judge. */
#define MAX_MEMBERS 100000000

#define EXCERPT_SIZE 20
#define ARENA_CHUNK ((size_t)64 << 10)

typedef VEC(const void *) entry_vec;

struct decoder {
    enum carrier carrier;
    struct catalog *catalog;
    entry_vec pools[POOLS];
    struct numbering paths;
    entry_vec first_with_path; /* a module, by the path's number */
};

static const char *const pool_keys[POOLS] = {
    [POOL_STACKS] = "stacks", [POOL_MODULES] = "modules", [POOL_HOLDER_SETS] = "holder_sets"
};

/* In a snapshot, \xNN stands for that byte. */
static const char *read_text(const struct decoder *decoder, struct field field)
{
    const char *text = field_string(field);

    if (text && decoder->carrier == IN_SNAPSHOT)
        text_restore(field.json->valuestring);
    return text;
}

/* The state spells out a number that a double could not hold. */
static int64_t read_number(const struct decoder *decoder, struct field field,
                           const struct type *type)
{
    if (decoder->carrier != IN_STATE || !cJSON_IsString(field.json))
        return field_integer(field, type->least, type->most);

    int64_t number = (int64_t)field_hex(field);
    if (number >= type->least && number <= type->most)
        return number;
    field_fail(&field, "must be from %" PRId64 " to %" PRId64, type->least, type->most);
    return 0;
}

/* A later release may add to what a report shows, but the judge must know all that it is told. */
static int64_t read_enum(const struct decoder *decoder, struct field field,
                         const struct field_row *row, int64_t present)
{
    int value = names_find(row->type->names, field_string(field) ?: "");

    if (value < 0 && (!(row->flags & IN_REPORT) || decoder->carrier == IN_STATE))
        field_fail(&field, "has a value that this hangdog does not know");
    return value >= 0 ? value : row->type->unknown ?: present;
}

static int64_t read_set(const struct decoder *decoder, struct field field,
                        const struct field_row *row)
{
    int64_t bits = 0;

    FIELD_EACH (item, &field)
        bits |= INT64_C(1) << read_enum(decoder, item, row, 0);
    return bits;
}

static int64_t read_integer(const struct decoder *decoder, struct field field,
                            const struct field_row *row, const void *value)
{
    switch (row->type->kind) {
    case TYPE_FLAG:
        return field_bool(field);
    case TYPE_ENUM:
        return read_enum(decoder, field, row, type_load(row->type, value));
    case TYPE_SET:
        return read_set(decoder, field, row);
    case TYPE_LETTER:
        return *(read_text(decoder, field) ?: "");
    case TYPE_BITS:
    case TYPE_FINGERPRINT:
        return (int64_t)field_hex(field);
    case TYPE_DATE:
        return field_date(field);
    case TYPE_SECONDS:
        return (duration)(field_number(field, 0, duration_seconds(DURATION_MAX)) * 1000 + 0.5) *
               MILLISECOND;
    case TYPE_MILLISECONDS:
        return (duration)field_number(field, 0, 999) * MILLISECOND;
    default:
        return read_number(decoder, field, row->type);
    }
}

static const void *look_up(const struct decoder *decoder, struct field field, enum pool pool)
{
    const entry_vec *entries = &decoder->pools[pool];
    size_t index = (size_t)field_natural(field);

    if (entries->items && index < entries->count)
        return entries->items[index];
    field_fail(&field, "is %zu, but there are %zu \"%s\" that it may refer to", index,
               entries->count, pool_keys[pool]);
    return NULL;
}

/* The first module that was given for the path, which is now `module` if there was none. */
static const void *find_module(struct decoder *decoder, const char *path, const void *module)
{
    size_t number = numbering_get(&decoder->paths, catalog_string(decoder->catalog, path));

    if (number >= decoder->first_with_path.count)
        return *VEC_PUSH(&decoder->first_with_path,
                         module ?: catalog_module(decoder->catalog, path, NULL));
    return decoder->first_with_path.items[number];
}

static const void *read_shared(struct decoder *decoder, struct field field, enum pool pool)
{
    if (pool != POOL_MODULES)
        return look_up(decoder, field, pool);

    struct field index = field_optional(field.parent, "module_index");
    const char *path = read_text(decoder, field);
    return index.json ? look_up(decoder, index, pool) : find_module(decoder, path, NULL);
}

static void read_holder_ids(const struct decoder *decoder, const struct field *json,
                            holder_vec *holders)
{
    struct field inside = field_optional(json, "holders");
    struct field outside = field_optional(json, "outside_holders");
    struct field sets = field_optional(json, "holder_sets");

    FIELD_EACH (item, &inside)
        VEC_PUSH(holders, (struct holder){ HOLDER_THREAD, .id = field_natural(item) });
    FIELD_EACH (item, &outside)
        VEC_PUSH(holders, (struct holder){ HOLDER_OUTSIDE, .id = field_natural(item) });
    FIELD_EACH (item, &sets)
        VEC_PUSH(holders,
                 (struct holder){ HOLDER_SET, .set = look_up(decoder, item, POOL_HOLDER_SETS) });
}

static void read_culprits(const struct field *array, struct finding *finding)
{
    FIELD_EACH (item, array) {
        pid_t tid = field_natural(item);

        if (item.index < finding->threads.count && finding->threads.items[item.index] == tid)
            finding->culprits++;
        else
            field_fail(array, "must be the first of the finding's \"threads\"");
    }
}

/* Members come in the order of the rows unless a person has moved them, so one pass finds all. */
static void match_rows(const cJSON *object, const struct type *type, enum carrier carrier,
                       const cJSON *found[])
{
    size_t at = 0;

    memset(found, 0, type->count * sizeof(cJSON *));
    for (const cJSON *member = object->child; member; member = member->next) {
        for (size_t tries = 0; tries < type->count; tries++) {
            const struct field_row *row = &type->rows[at];
            const cJSON **slot = &found[at];

            at = at + 1 < type->count ? at + 1 : 0;
            if ((row->flags & carrier) && *row->key == *member->string &&
                strcmp(row->key, member->string) == 0) {
                *slot = *slot || cJSON_IsNull(member) ? *slot : member;
                break;
            }
        }
    }
}

// NOLINTBEGIN(misc-no-recursion): the depth is that of the tables
static void read_value(struct decoder *decoder, const struct field *field,
                       const struct field_row *row, void *value);

static void read_struct(struct decoder *decoder, const struct field *json, const struct type *type,
                        void *record)
{
    const cJSON *found[TYPE_MAX_ROWS];

    if (!cJSON_IsObject(json->json)) {
        field_fail(json, "must be an object");
        return;
    }
    match_rows(json->json, type, decoder->carrier, found);
    ROW_EACH (row, type) {
        struct field field = { found[row - type->rows], json, row->key, .fault = json->fault };
        bool is_carried = row->flags & decoder->carrier;
        void *value = (char *)record + row->offset;

        if (is_carried && row->type->kind == TYPE_HOLDER_IDS)
            read_holder_ids(decoder, json, value);
        else if (field.json)
            read_value(decoder, &field, row, value);
        else if (is_carried && (row->flags & REQUIRED))
            field_fail(&field, "is missing");
        else if (row->like && decoder->carrier == IN_SNAPSHOT)
            memcpy(value, (char *)record + row->like, row->type->size);
        else if (row->type->blank)
            type_store(row->type, value, row->type->blank);
    }

    const char *fault = type->finish ? type->finish(record, decoder->carrier) : NULL;
    if (fault)
        field_fail(json, "%s", fault);
}

static void read_vector(struct decoder *decoder, const struct field *array,
                        const struct field_row *row, struct any_vec *vec)
{
    struct field_row item_row = *row;

    item_row.type = row->type->item;
    type_resize(row->type, vec,
                field_first(array).json ? (size_t)cJSON_GetArraySize(array->json) : 0);
    FIELD_EACH (item, array)
        read_value(decoder, &item, &item_row, vec->items + item.index * item_row.type->size);
}

static void read_value(struct decoder *decoder, const struct field *field,
                       const struct field_row *row, void *value)
{
    const struct type *type = row->type;
    struct crash *crash = value;

    switch (type->kind) {
    case TYPE_STRING:
    case TYPE_INTERNED:
    case TYPE_CHARS: {
        const char *text = read_text(decoder, *field) ?: "";
        AUTO_FREE char *masked = row->is_private ? secret_mask(text) : NULL;

        type_set_text(type, value, masked ?: text, decoder->catalog);
        break;
    }
    case TYPE_STRUCT:
        read_struct(decoder, field, type, value);
        break;
    case TYPE_VECTOR:
        read_vector(decoder, field, row, value);
        break;
    case TYPE_SHARED:
        *(const void **)value = read_shared(decoder, *field, type->item->pool);
        break;
    case TYPE_CULPRITS:
        read_culprits(field, value);
        break;
    case TYPE_FAULT_ADDRESS:
        crash->has_address = true;
        crash->address = field_hex(*field);
        break;
    case TYPE_POOLS: /* read beforehand */
        break;
    default:
        type_store(type, value, read_integer(decoder, *field, row, value));
    }
}
// NOLINTEND(misc-no-recursion)

/* The decoder learns of them only at the end, so that no set can have another as a member. */
static void read_pool(struct decoder *decoder, const struct field *json, const struct type *type)
{
    struct field array = field_optional(json, pool_keys[type->pool]);
    AUTO_FREE void *record = alloc_zeroed(1, type->size);
    entry_vec entries = { 0 };

    FIELD_EACH (item, &array) {
        read_struct(decoder, &item, type, record);
        VEC_PUSH(&entries, type->intern(decoder->catalog, record));
        type_clear(type, record);
    }
    decoder->pools[type->pool] = entries;
}

void decode_object(const struct field *json, const struct type *type, void *record,
                   enum carrier carrier, struct catalog *catalog)
{
    struct decoder decoder = { carrier, .catalog = catalog };

    if (catalog) {
        read_pool(&decoder, json, &module_type);
        VEC_EACH (module, &decoder.pools[POOL_MODULES])
            find_module(&decoder, ((const struct module *)*module)->path, *module);
        read_pool(&decoder, json, &holder_set_type);
        read_pool(&decoder, json, &stack_type);
    }
    read_struct(&decoder, json, type, record);

    ARRAY_EACH (pool, decoder.pools)
        VEC_FREE(pool);
    numbering_clear(&decoder.paths);
    VEC_FREE(&decoder.first_with_path);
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

const struct document report_document = {
    .name = "report",
    .carrier = IN_REPORT,
    .format = REPORT_FORMAT,
    .writers = "--report, --record or --format json",
    .reader = "show",
};

/* Brings it up to the present format, or returns why it cannot be. */
static char *accept_format(const struct document *document, cJSON *json)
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
        return alloc_format("the %s has format %g, but this hangdog reads only up to format %d; "
                            "use a newer hangdog",
                            document->name, format->valuedouble, document->format);
    if (format->valueint < document->format)
        document->upgrade(json);
    return NULL;
}

static char *explain_syntax(const char *text, size_t size, size_t at, size_t *line)
{
    int length = size - at < EXCERPT_SIZE ? (int)(size - at) : EXCERPT_SIZE;

    for (size_t i = 0; i < at; i++)
        *line += text[i] == '\n';
    return alloc_format("invalid JSON near '%.*s'", length, text + at);
}

static char *parse(const struct document *document, const char *text, size_t size,
                   struct report *report, size_t *line)
{
    const char *end = text;
    cJSON *json = cJSON_ParseWithLengthOpts(text, size, &end, false);

    if (!json)
        return explain_syntax(text, size, (size_t)(end - text), line);

    char *fault = accept_format(document, json);
    const struct field top = { .json = json, .fault = &fault };
    const struct field processes = field_optional(&top, "processes");

    if (!fault)
        decode_object(&top, &report_type, report, document->carrier, report->snapshot.catalog);
    limit_members(&processes, &report->snapshot);
    if (document->check)
        document->check(&processes, &report->snapshot);
    return fault;
}

/*
 * A large job's tree has millions of small blocks, which are freed as one. cJSON's hooks take no
 * context, so this is global. It is no obstack, as libiberty's and libc's clash in a static link.
 */
static struct {
    VEC(char *) chunks;
    size_t left; /* at the start of the last */
} arena;

static void *take_block(size_t size)
{
    size = roundup(size, sizeof(double));
    if (size > arena.left) {
        arena.left = MAX(size, ARENA_CHUNK);
        VEC_PUSH(&arena.chunks, alloc_resize(NULL, arena.left, 1));
    }
    arena.left -= size;
    return arena.chunks.items[arena.chunks.count - 1] + arena.left;
}

static void leave_block(void *block)
{
    (void)block;
}

char *decode(const struct document *document, const char *text, size_t size, struct report *report,
             size_t *line)
{
    cJSON_InitHooks(&(cJSON_Hooks){ take_block, leave_block });

    char *fault = parse(document, text, size, report, line);
    cJSON_InitHooks(NULL);
    VEC_EACH (chunk, &arena.chunks)
        free(*chunk);
    VEC_FREE(&arena.chunks);
    arena.left = 0;
    return fault;
}
