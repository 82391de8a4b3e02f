#include "format/encode.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/numbering.h"
#include "base/text.h"
#include "format/ids.h"
#include "model/fields.h"

#define MAX_EXACT (INT64_C(1) << 53) /* JSON's numbers are read as doubles */

struct encoder {
    enum carrier carrier;
    bool is_for_others;
    struct text text;
    bool needs_comma;

    /* The catalog makes equal entries the same pointer. */
    struct numbering pools[POOLS], paths;
    VEC(const void *) first_with_path; /* a module, by the path's number */
};

/* Begins a member of an object, or an item of an array if `key` is NULL. */
static FILE *put_key(struct encoder *encoder, const char *key)
{
    FILE *out = encoder->text.out;

    if (encoder->needs_comma)
        putc_unlocked(',', out);
    encoder->needs_comma = true;
    if (key) {
        putc_unlocked('"', out);
        fputs_unlocked(key, out);
        fputs_unlocked("\":", out);
    }
    return out;
}

static void put_opening(struct encoder *encoder, const char *key, char bracket)
{
    putc_unlocked(bracket, put_key(encoder, key));
    encoder->needs_comma = false;
}

static void put_closing(struct encoder *encoder, char bracket)
{
    putc_unlocked(bracket, encoder->text.out);
    encoder->needs_comma = true;
}

static void put_number(struct encoder *encoder, const char *key, int64_t number)
{
    fprintf(put_key(encoder, key), "%" PRId64, number);
}

static void put_bits(struct encoder *encoder, const char *key, uint64_t bits)
{
    fprintf(put_key(encoder, key), "\"0x%" PRIx64 "\"", bits);
}

static void put_string(struct encoder *encoder, const char *key, const char *bytes)
{
    static const char controls[] = "\b\f\n\r\t\"\\", letters[] = "bfnrt\"\\";
    if (!bytes)
        return;

    enum text_use use = encoder->carrier == IN_REPORT ? TEXT_FOR_JSON : TEXT_REVERSIBLE;
    AUTO_FREE char *clean = encoder->carrier == IN_STATE ? NULL : text_clean(bytes, use);
    FILE *out = put_key(encoder, key);

    putc_unlocked('"', out);
    for (const char *at = clean ?: bytes; *at; at++) {
        if ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\')
            putc_unlocked(*at, out);
        else if (strchr(controls, *at))
            fprintf(out, "\\%c", letters[strchr(controls, *at) - controls]);
        else
            fprintf(out, "\\u%04x", (unsigned)*at);
    }
    putc_unlocked('"', out);
}

static void put_set(struct encoder *encoder, const char *key, const struct names *names,
                    uint64_t bits)
{
    put_opening(encoder, key, '[');
    for (size_t i = 0; i < names->count; i++) {
        if (bits >> i & 1)
            put_string(encoder, NULL, names->items[i]);
    }
    put_closing(encoder, ']');
}

static void put_integer(struct encoder *encoder, const char *key, const struct type *type,
                        int64_t number)
{
    int64_t milliseconds = number / MILLISECOND;

    if (type->kind == TYPE_FLAG)
        fputs_unlocked(number ? "true" : "false", put_key(encoder, key));
    else if (type->kind == TYPE_ENUM)
        put_string(encoder, key,
                   (size_t)number < type->names->count ? type->names->items[number] : NULL);
    else if (type->kind == TYPE_SET)
        put_set(encoder, key, type->names, (uint64_t)number);
    else if (type->kind == TYPE_LETTER)
        put_string(encoder, key, (char[]){ (char)number, '\0' });
    else if (type->kind == TYPE_FINGERPRINT)
        fprintf(put_key(encoder, key), "\"%016" PRIx64 "\"", (uint64_t)number);
    else if (type->kind == TYPE_DATE)
        put_string(encoder, key, duration_format_date(number, DATE_FOR_JSON).text);
    else if (type->kind == TYPE_SECONDS)
        fprintf(put_key(encoder, key), "%.15g", (double)milliseconds / 1000);
    else if (type->kind == TYPE_MILLISECONDS)
        put_number(encoder, key, milliseconds);
    else if (type->kind == TYPE_BITS || (number > MAX_EXACT && encoder->carrier == IN_STATE))
        put_bits(encoder, key, (uint64_t)number);
    else
        put_number(encoder, key, number);
}

static void put_ids(struct encoder *encoder, const char *key, const pid_t *ids, size_t count)
{
    put_opening(encoder, key, '[');
    for (size_t i = 0; i < count; i++)
        put_number(encoder, NULL, ids[i]);
    put_closing(encoder, ']');
}

/* Of a set, only the first few are repeated here. The report has the whole once. */
static void put_holder_ids(struct encoder *encoder, const holder_vec *holders)
{
    AUTO_VEC pid_vec inside = ids_of_holders(holders, IDS_IN_JOB, FEW_HOLDERS);
    AUTO_VEC pid_vec outside = ids_of_holders(holders, IDS_OUTSIDE, FEW_HOLDERS);
    AUTO_VEC pid_vec sets = { 0 };

    VEC_EACH (holder, holders) {
        if (holder->set && !holder->set->has_only_sharers)
            VEC_PUSH(&sets, (pid_t)numbering_get(&encoder->pools[POOL_HOLDER_SETS], holder->set));
    }
    put_ids(encoder, "holders", inside.items, inside.count);
    if (outside.count > 0)
        put_ids(encoder, "outside_holders", outside.items, outside.count);
    if (sets.count > 0)
        put_ids(encoder, "holder_sets", sets.items, sets.count);
}

/*
 * A module goes by its path, and by its number only if that path stands for several files: in two
 * containers, or before and after an upgrade.
 */
static void put_shared(struct encoder *encoder, const char *key, enum pool pool, const void *entry)
{
    int64_t number = (int64_t)numbering_get(&encoder->pools[pool], entry);

    if (pool != POOL_MODULES) {
        put_number(encoder, key, number);
        return;
    }

    const struct module *module = entry;
    size_t path = numbering_get(&encoder->paths, module->path);

    put_string(encoder, key, module->path);
    if (path >= encoder->first_with_path.count)
        VEC_PUSH(&encoder->first_with_path, entry);
    else if (encoder->first_with_path.items[path] != entry)
        put_number(encoder, "module_index", number);
}

// NOLINTBEGIN(misc-no-recursion): the depth is that of the tables
static bool is_blank(const struct type *type, const void *value, enum carrier carrier)
{
    switch (type->kind) {
    case TYPE_STRING:
    case TYPE_INTERNED:
    case TYPE_SHARED:
        return !*(const void *const *)value;
    case TYPE_CHARS:
        return !*(const char *)value;
    case TYPE_VECTOR:
        return ((const struct any_vec *)value)->count == 0;
    case TYPE_STRUCT:
        ROW_EACH (row, type) {
            if (!(row->flags & carrier))
                continue;
            if (!is_blank(row->type, (const char *)value + row->offset, carrier))
                return false;
            if (row->flags & DECIDES)
                break;
        }
        return true;
    case TYPE_CULPRITS:
        return ((const struct finding *)value)->culprits == 0;
    case TYPE_FAULT_ADDRESS:
        return !((const struct crash *)value)->has_address;
    case TYPE_HOLDER_IDS:
    case TYPE_POOLS:
        return false;
    case TYPE_MILLISECONDS:
        return type_load(type, value) < MILLISECOND;
    default:
        return type_load(type, value) == type->blank;
    }
}

static void put_value(struct encoder *encoder, const char *key, const struct type *type,
                      const void *value);

static void put_rows(struct encoder *encoder, const struct type *type, const void *record)
{
    enum carrier carrier = encoder->carrier;
    unsigned insists = carrier == IN_REPORT ? REQUIRED | ALWAYS : REQUIRED;
    bool is_put = false;

    ROW_EACH (row, type) {
        if (!(row->flags & carrier) ||
            (encoder->is_for_others && row->is_private && row->is_private(record)))
            continue;

        void *shown = carrier == IN_REPORT && row->shown ? alloc_zeroed(1, row->type->size) : NULL;
        const void *value = shown ?: (const char *)record + row->offset;

        if (shown)
            row->shown(record, shown);
        if (row->like && carrier == IN_SNAPSHOT)
            is_put = memcmp(value, (const char *)record + row->like, row->type->size) != 0;
        else if (!(row->flags & FOLLOWS))
            is_put = (row->flags & insists) || !is_blank(row->type, value, carrier);
        if (is_put)
            put_value(encoder, row->key, row->type, value);
        if (shown)
            type_clear(row->type, shown);
        free(shown);
    }
}

static void put_pool(struct encoder *encoder, const char *key, const struct type *type)
{
    put_opening(encoder, key, '[');
    VEC_EACH (entry, &encoder->pools[type->pool].seen)
        put_value(encoder, NULL, type, *entry);
    put_closing(encoder, ']');
}

static void put_value(struct encoder *encoder, const char *key, const struct type *type,
                      const void *value)
{
    const struct finding *finding = value;

    switch (type->kind) {
    case TYPE_STRING:
    case TYPE_INTERNED:
    case TYPE_CHARS:
        put_string(encoder, key, type_text(type, value));
        break;
    case TYPE_STRUCT:
        put_opening(encoder, key, '{');
        put_rows(encoder, type, value);
        put_closing(encoder, '}');
        break;
    case TYPE_VECTOR:
        put_opening(encoder, key, '[');
        ITEM_EACH (item, type, value)
            put_value(encoder, NULL, type->item, item);
        put_closing(encoder, ']');
        break;
    case TYPE_SHARED:
        put_shared(encoder, key, type->item->pool, *(const void *const *)value);
        break;
    case TYPE_HOLDER_IDS:
        put_holder_ids(encoder, value);
        break;
    case TYPE_CULPRITS:
        put_ids(encoder, key, finding->threads.items, finding->culprits);
        break;
    case TYPE_FAULT_ADDRESS:
        put_bits(encoder, key, ((const struct crash *)value)->address);
        break;
    case TYPE_POOLS:
        put_pool(encoder, "stacks", &stack_type);
        put_pool(encoder, "modules", &module_type);
        if (encoder->pools[POOL_HOLDER_SETS].seen.count > 0)
            put_pool(encoder, "holder_sets", &holder_set_type);
        break;
    default:
        put_integer(encoder, key, type, type_load(type, value));
    }
}
// NOLINTEND(misc-no-recursion)

static char *finish(struct encoder *encoder)
{
    ARRAY_EACH (pool, encoder->pools)
        numbering_clear(pool);
    numbering_clear(&encoder->paths);
    VEC_FREE(&encoder->first_with_path);
    return text_end(&encoder->text);
}

char *encode_document(const struct document *document, const struct report *report)
{
    struct encoder encoder = { document->carrier, .is_for_others = report->snapshot.is_for_others };

    text_begin(&encoder.text);
    put_opening(&encoder, NULL, '{');

    /* This comes first: it is how a reader finds the next object after a torn one. */
    put_number(&encoder, "format", document->format);
    put_string(&encoder, "type", document == &report_document ? NULL : document->name);
    put_rows(&encoder, &report_type, report);
    put_closing(&encoder, '}');
    return finish(&encoder);
}

char *encode_report(const struct report *report)
{
    return encode_document(&report_document, report);
}

char *encode_state(const struct type *type, const void *record)
{
    struct encoder encoder = { .carrier = IN_STATE };

    text_begin(&encoder.text);
    put_value(&encoder, NULL, type, record);
    return finish(&encoder);
}
