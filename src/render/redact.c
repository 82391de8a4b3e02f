#include "render/redact.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/numbering.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/job_devices.h"
#include "model/own_code.h"

#define BLANK "[redacted]"

struct redactor {
    struct catalog *catalog;
    struct labels identities;   /* hosts and the user */
    struct labels secrets;      /* those, and the files and addresses that threads wait on */
    struct numbering entries;   /* of the catalog, as they were */
    VEC(const void *) redacted; /* by that number */
};

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Only whole words go: a user called "al" must not spoil "finalizer". */
static void blank_word(char **prose, const char *secret)
{
    size_t length = strlen(secret);
    struct text text;

    if (length == 0 || !strstr(*prose, secret))
        return;
    text_begin(&text);
    for (const char *at = *prose; *at;) {
        bool hit = strncmp(at, secret, length) == 0 &&
                   (at == *prose || !is_word(at[-1]) || !is_word(*at)) &&
                   (!is_word(at[length]) || !is_word(at[length - 1]));

        if (hit)
            fputs(BLANK, text.out);
        else
            fputc(*at, text.out);
        at += hit ? length : 1;
    }
    alloc_replace(prose, text_end(&text));
}

/* Any other path, up to the next space. */
static void blank_paths(char **prose)
{
    struct text text;

    text_begin(&text);
    for (const char *at = *prose; *at;) {
        bool is_path = *at == '/' && (at == *prose || strchr(" ([\"'=", at[-1]));

        if (is_path)
            fputs(BLANK, text.out);
        else
            fputc(*at, text.out);
        at += is_path ? strcspn(at, " ") : 1;
    }
    alloc_replace(prose, text_end(&text));
}

static int compare_lengths(const void *a, const void *b)
{
    return COMPARE(strlen(*(char *const *)b), strlen(*(char *const *)a));
}

static void blank_all(char **prose, const struct labels *secrets)
{
    /* The longest first, as one may be the start of another. */
    AUTO_FREE char **order = alloc_zeroed(secrets->names.count, sizeof *order);
    for (size_t i = 0; i < secrets->names.count; i++)
        order[i] = secrets->names.items[i];
    qsort(order, secrets->names.count, sizeof *order, compare_lengths);
    for (size_t i = 0; i < secrets->names.count; i++)
        blank_word(prose, order[i]);
    blank_paths(prose);
}

/* Node's compiled functions are named with their script's whole path. */
static void shorten_function(char **name)
{
    const char *path = strstr(*name, " /") ?: strstr(*name, " file:/");

    if (path)
        alloc_replace(name,
                      alloc_format("%.*s %s", (int)(path - *name), *name, text_basename(path)));
}

/* Those of locks in memory and of nameless pipes say nothing of anyone. */
static bool is_secret(const char *object)
{
    return object && (strchr(object, ' ') || !text_matches(object, "0x*|pipe:*"));
}

static void redact_text(const struct redactor *redactor, const struct type *type, void *value,
                        enum redaction how)
{
    AUTO_FREE char *text = how == REDACT_KEEP ? NULL : alloc_string_or_null(type_text(type, value));
    if (!text)
        return;

    if (how == REDACT_PATH || how == REDACT_ARGUMENTS)
        alloc_replace(&text, alloc_string(text_basename(text)));
    if (how == REDACT_ARGUMENTS)
        text[strcspn(text, " ")] = '\0'; /* a process may have written them over its name */
    if (how == REDACT_NAME || how == REDACT_ARGUMENTS)
        blank_all(&text, &redactor->identities);
    else if (how == REDACT_PROSE)
        blank_all(&text, &redactor->secrets);
    else if (how == REDACT_ADVICE)
        blank_paths(&text);
    else if (how == REDACT_FUNCTION)
        shorten_function(&text);
    else if (how == REDACT_OBJECT && is_secret(text))
        alloc_replace(&text, NULL);
    type_set_text(type, value, text, redactor->catalog);
}

// NOLINTBEGIN(misc-no-recursion): the depth is that of the tables
static void redact(struct redactor *redactor, const struct type *type, void *value,
                   enum redaction how);

/* Without its path, a library's frame would pass for the user's. */
static void mark_libraries(const struct stack *copy)
{
    for (struct frame *frame = (struct frame *)copy->frames; frame < copy->frames + copy->count;
         frame++)
        frame->in_runtime |= (frame->file || frame->function) && !frame_is_system(frame) &&
                             frame->kind != FRAME_SIGNAL && !frame_is_own(frame);
}

/* What is in the catalog never changes, so this makes another entry. */
static const void *redact_entry(struct redactor *redactor, const struct type *type,
                                const void *entry)
{
    size_t number = numbering_get(&redactor->entries, entry);
    if (number < redactor->redacted.count)
        return redactor->redacted.items[number];

    AUTO_FREE void *copy = memcpy(alloc_zeroed(1, type->size), entry, type->size);
    VEC_PUSH(&redactor->redacted, NULL);
    type_unshare(type, copy);
    if (type == &stack_type && ((const struct stack *)copy)->count > 0)
        mark_libraries(copy);
    redact(redactor, type, copy, REDACT_KEEP);
    entry = redactor->redacted.items[number] = type->intern(redactor->catalog, copy);
    type_clear(type, copy);
    return entry;
}

static void redact(struct redactor *redactor, const struct type *type, void *value,
                   enum redaction how)
{
    struct any_vec *vec = value;
    const void **entry = value;

    if (how == REDACT_DROP) {
        type_clear(type, value);
    } else if (type->kind == TYPE_STRUCT) {
        ROW_EACH (row, type) {
            if ((row->flags & IN_REPORT) || row->redaction == REDACT_DROP)
                redact(redactor, row->type, (char *)value + row->offset, row->redaction);
        }
    } else if (type->kind == TYPE_VECTOR) {
        while (how == REDACT_ARGUMENTS && vec->count > 1)
            type_clear(type->item, vec->items + --vec->count * type->item->size);
        ITEM_EACH (item, type, vec)
            redact(redactor, type->item, item, how);
    } else if (type->kind == TYPE_SHARED) {
        *entry = *entry ? redact_entry(redactor, type->item, *entry) : NULL;
    } else if (type->kind >= TYPE_STRING && type->kind <= TYPE_CHARS) {
        redact_text(redactor, type, value, how);
    }
}
// NOLINTEND(misc-no-recursion)

static void list_identities(struct labels *identities, const struct snapshot *snapshot)
{
    const struct job_identity *job = &snapshot->job;
    AUTO_FREE char *short_host =
        alloc_format("%.*s", (int)strcspn(snapshot->host, "."), snapshot->host);

    labels_add(identities, snapshot->host);
    labels_add(identities, short_host);
    VEC_EACH (process, &snapshot->processes) {
        if (process->host)
            labels_add(identities, process->host);
    }
    if (job->node_list && labels_unfold(identities, job->node_list, MAX_NODES))
        labels_add(identities, job->node_list);
    if (job->user)
        labels_add(identities, job->user);
}

static void list_object(struct labels *secrets, const struct wait *wait)
{
    if (is_secret(wait->object))
        labels_add(secrets, wait->object);
    if (wait->peer.address)
        labels_add(secrets, wait->peer.address);
}

void redact_report(struct report *report, struct labels *hosts)
{
    struct snapshot *snapshot = &report->snapshot;
    struct redactor redactor = { .catalog = snapshot->catalog };
    size_t host = labels_add(hosts, snapshot->host);

    list_identities(&redactor.identities, snapshot);
    VEC_EACH (process, &snapshot->processes) {
        VEC_EACH (thread, &process->threads)
            list_object(&redactor.secrets, &thread->wait);
        VEC_EACH (task, &process->tasks)
            list_object(&redactor.secrets, &task->wait);
        VEC_EACH (thread, &process->threads) {
            if (thread->errand)
                labels_add(&redactor.secrets, thread->errand);
            if (thread->polled.path)
                labels_add(&redactor.secrets, thread->polled.path);
        }
    }
    VEC_EACH (name, &redactor.identities.names)
        labels_add(&redactor.secrets, *name);

    /* They follow from what is about to be dropped. */
    device_vec devices = job_devices_list(snapshot);
    VEC_FREE(&snapshot->reported_devices);
    snapshot->reported_devices = devices;

    redact(&redactor, &report_type, report, REDACT_KEEP);
    alloc_replace(&snapshot->host, alloc_format("host%zu", host + 1));
    labels_clear(&redactor.identities);
    labels_clear(&redactor.secrets);
    numbering_clear(&redactor.entries);
    VEC_FREE(&redactor.redacted);
}
