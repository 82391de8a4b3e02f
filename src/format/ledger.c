#include "format/ledger.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/text.h"
#include "format/field.h"

#define ENTRY_START "{\"format\":"
#define MAX_LINE ((size_t)LEDGER_MAX_LINE_KIB << 10)
#define MAX_STRING 256
#define MAX_PADDING ((size_t)16 << 20) /* a crash leaves some NULs, but /dev/zero has no end */

const struct names outcome_names = NAMES(
    [OUTCOME_HUNG] = "hung", [OUTCOME_RECOVERED] = "recovered", [OUTCOME_CANCELLED] = "cancelled",
    [OUTCOME_REQUEUED] = "requeued", [OUTCOME_SIGNALLED] = "signalled",
    [OUTCOME_FINISHED] = "finished", [OUTCOME_GONE] = "gone", [OUTCOME_UNKNOWN] = NULL);

static void add_string(cJSON *json, const char *key, const char *bytes)
{
    AUTO_FREE char *start = bytes ? alloc_format("%.*s", MAX_STRING, bytes) : NULL;
    AUTO_FREE char *clean = start ? text_clean(start, TEXT_FOR_JSON) : NULL;

    if (clean)
        alloc_checked(cJSON_AddStringToObject(json, key, clean));
}

char *ledger_encode(const struct ledger_entry *entry)
{
    cJSON *json = alloc_checked(cJSON_CreateObject());
    AUTO_FREE char *fingerprint = alloc_format("%016" PRIx64, entry->fingerprint);

    alloc_checked(cJSON_AddNumberToObject(json, "format", LEDGER_FORMAT));
    add_string(json, "since", duration_format_date(entry->since, DATE_FOR_JSON).text);
    add_string(json, "time", duration_format_date(entry->time, DATE_FOR_JSON).text);
    add_string(json, "outcome", outcome_names.items[entry->outcome]);
    add_string(json, "host", entry->host);
    add_string(json, "scheduler", entry->scheduler);
    add_string(json, "job", entry->job);
    add_string(json, "user", entry->user);
    add_string(json, "queue", entry->queue);
    add_string(json, "account", entry->account);
    if (entry->cpus)
        alloc_checked(cJSON_AddNumberToObject(json, "cpus", entry->cpus));
    if (entry->gpus)
        alloc_checked(cJSON_AddNumberToObject(json, "gpus", entry->gpus));
    add_string(json, "kind", entry->kind);
    add_string(json, "fingerprint", fingerprint);
    add_string(json, "place", entry->place);

    AUTO_FREE char *text = alloc_checked(cJSON_PrintUnformatted(json));
    cJSON_Delete(json);
    return alloc_format("%s\n", text);
}

static time_t read_date(struct field field)
{
    time_t time = field_date(field);

    if (field.json && time <= 0)
        field_fail(&field, "must be a time such as 2026-01-31T23:59:00Z");
    return time;
}

static void read_members(const struct field *top, struct ledger_entry *entry)
{
    struct field format = field_required(top, "format"), since = field_required(top, "since");

    if (field_natural(format) != LEDGER_FORMAT)
        field_fail(&format, "is not %d; a later hangdog may read it", LEDGER_FORMAT);
    entry->since = read_date(since);
    entry->time = read_date(field_required(top, "time"));
    entry->outcome = field_enum(field_optional(top, "outcome"), &outcome_names, OUTCOME_UNKNOWN);
    entry->host = field_string(field_optional(top, "host"));
    entry->scheduler = field_string(field_optional(top, "scheduler"));
    entry->job = field_string(field_required(top, "job"));
    entry->user = field_string(field_optional(top, "user"));
    entry->queue = field_string(field_optional(top, "queue"));
    entry->account = field_string(field_optional(top, "account"));
    entry->cpus = field_natural(field_optional(top, "cpus"));
    entry->gpus = field_natural(field_optional(top, "gpus"));
    entry->kind = field_string(field_optional(top, "kind"));
    entry->fingerprint = field_hex(field_required(top, "fingerprint"));
    entry->place = field_string(field_optional(top, "place"));
    if (entry->since > entry->time)
        field_fail(&since, "is later than time");
}

static char *explain_syntax(const char *line)
{
    if (*line == '[' || strcmp(line, "{") == 0)
        return alloc_format("expected one entry a line; convert it with jq -c '%s'",
                            *line == '[' ? ".[]" : ".");
    if (*line == '{')
        return alloc_string("the entry is cut short or damaged");
    return alloc_format("not a ledger's entry: %.80s", line);
}

char *ledger_decode(const char *line, struct ledger_entry *entry)
{
    char *fault = NULL;

    *entry = (struct ledger_entry){ .json = cJSON_ParseWithOpts(line, NULL, true) };
    if (!cJSON_IsObject(entry->json))
        return explain_syntax(line);

    /* Otherwise "CPUs" would be passed over, like a member that a later release has added. */
    for (const cJSON *member = entry->json->child; member; member = member->next) {
        for (char *letter = member->string; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
    }
    read_members(&(struct field){ .json = entry->json, .fault = &fault }, entry);
    return fault;
}

void ledger_entry_clear(struct ledger_entry *entry)
{
    cJSON_Delete(entry->json);
    *entry = (struct ledger_entry){ 0 };
}

static char *skip_label(char *line)
{
    line += text_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

    char *end = line + strcspn(line, " {[\":");
    if (end > line && text_starts_with(end, ": "))
        line = end + 1;
    return line + strspn(line, " \t" BYTE_ORDER_MARK);
}

static char *offer(const char *text, const struct ledger_reader *reader)
{
    AUTO(ledger_entry_clear) struct ledger_entry entry;
    char *fault = ledger_decode(text, &entry);

    if (!fault)
        reader->take(&entry, reader->context);
    return fault;
}

/* Where a ledger with no last newline was joined to the next, two entries share a line. */
static void read_line(char *line, size_t number, const struct ledger_reader *reader)
{
    for (char *text = skip_label(line), *next; *text; text = next) {
        next = (*text == '{' ? strstr(text + 1, ENTRY_START) : NULL) ?: strchr(text, '\0');

        char first = *next;
        *next = '\0';
        AUTO_FREE char *fault = offer(text, reader);
        *next = first;
        if (fault)
            reader->complain(number, fault, reader->context);
    }
}

static const char *find_encoding(const char *start)
{
    if (text_starts_with(start, "\3757zXZ") || text_starts_with(start, "BZh") ||
        text_starts_with(start, "(\xb5/\xfd"))
        return "it is compressed; unpack it, or end its name in .xz, .bz2 or .zst";
    if ((unsigned char)*start >= 0xfe || (start[0] == '{' && !start[1] && start[2] == '"') ||
        (!start[0] && start[1] == '{' && !start[2]))
        return "it is in UTF-16; convert it with iconv -f UTF-16 -t UTF-8";
    return NULL;
}

void ledger_read(FILE *file, const struct ledger_reader *reader)
{
    AUTO_FREE char *buffer = alloc_zeroed(MAX_LINE + 1, 1);
    size_t size = fread(buffer, 1, MAX_LINE, file), number = 1, padding = 0;
    int error = errno;
    AUTO_FREE char *fault = alloc_string_or_null(find_encoding(buffer));

    while (size > 0 && !fault) {
        char *line = buffer, *limit = buffer + size, *end;
        bool is_last = feof(file) || ferror(file);

        *limit = '\0';
        for (; line < limit && ((end = line + strcspn(line, "\r\n")) < limit || is_last);
             line = end + 1) {
            bool is_newline = *end == '\n';

            padding = *line ? 0 : padding + 1;
            *end = '\0';
            read_line(line, number, reader);
            number += is_newline;
        }
        if (line == buffer || padding > MAX_PADDING)
            fault =
                alloc_format("the line is longer than the limit of %d KiB; the rest is not read",
                             LEDGER_MAX_LINE_KIB);
        size = line < limit ? (size_t)(limit - line) : 0;
        memmove(buffer, limit - size, size);
        if (!is_last) {
            size += fread(buffer + size, 1, MAX_LINE - size, file);
            error = errno;
        }
    }
    if (ferror(file))
        alloc_replace(&fault,
                      alloc_format("cannot read: %s",
                                   error == EBADMSG ? "its compressed data is cut short or damaged"
                                                    : strerror(error)));
    if (fault)
        reader->complain(number, fault, reader->context);
}
