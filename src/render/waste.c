#include "render/waste.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/duration.h"
#include "base/hash.h"

#define MAX_MESSAGES 5
#define UNKNOWN_KEY "(unknown)"

const struct names waste_key_names =
    NAMES([WASTE_BY_USER] = "user", [WASTE_BY_QUEUE] = "queue", [WASTE_BY_ACCOUNT] = "account",
          [WASTE_BY_OUTCOME] = "outcome", [WASTE_BY_BUG] = "bug");

struct reading {
    struct waste *waste;
    const char *name;
    size_t faults;
};

static uint32_t find_row(struct waste_table *table, const char *key)
{
    size_t index = labels_add(&table->keys, key ?: UNKNOWN_KEY);

    if (index == table->rows.count)
        VEC_PUSH(&table->rows, (struct waste_row){ .key = table->keys.names.items[index] });
    return (uint32_t)index;
}

static uint32_t find_bug(struct waste_table *table, const struct ledger_entry *entry)
{
    char key[sizeof "0123456789abcdef"];

    snprintf(key, sizeof key, "%016" PRIx64, entry->fingerprint);

    uint32_t index = find_row(table, key);
    struct waste_row *row = &table->rows.items[index];
    if (!row->remark && entry->kind)
        row->remark =
            alloc_format("%s%s%s", entry->kind, entry->place ? " at " : "", entry->place ?: "");
    return index;
}

static void take(const struct ledger_entry *entry, void *context)
{
    struct waste *waste = ((struct reading *)context)->waste;
    struct waste_span span = {
        .job = hash_string(hash_string(hash_string(HASH_START, entry->scheduler), entry->job),
                           entry->user),
        .since = MAX(entry->since, waste->since),
        .until = MIN(entry->time, waste->until ?: entry->time),
        .cpus = entry->cpus,
        .gpus = entry->gpus,
        .seen_at = entry->time,
        .outcome = entry->outcome,
    };

    waste->entries++;
    if (span.since > span.until || (span.since == span.until && entry->since < entry->time))
        return;
    span.rows[WASTE_BY_USER] = find_row(&waste->tables[WASTE_BY_USER], entry->user);
    span.rows[WASTE_BY_QUEUE] = find_row(&waste->tables[WASTE_BY_QUEUE], entry->queue);
    span.rows[WASTE_BY_ACCOUNT] = find_row(&waste->tables[WASTE_BY_ACCOUNT], entry->account);
    span.rows[WASTE_BY_BUG] = find_bug(&waste->tables[WASTE_BY_BUG], entry);
    VEC_PUSH(&waste->spans, span);
}

static void complain(size_t line, const char *fault, void *context)
{
    struct reading *reading = context;

    if (++reading->faults <= MAX_MESSAGES && reading->name)
        diag_say("%s:%zu: %s", reading->name, line, fault);
}

void waste_read(struct waste *waste, FILE *file, const char *name)
{
    struct reading reading = { waste, .name = name };

    ledger_read(file, &(struct ledger_reader){ take, complain, &reading });
    if (reading.faults > MAX_MESSAGES && name)
        diag_say("%s: %zu more lines are not counted", name, reading.faults - MAX_MESSAGES);
    waste->faults += reading.faults;
}

/* Of a hang's lines, the latest comes first: it knows the most. */
static int compare_spans(const void *left, const void *right)
{
    const struct waste_span *a = left, *b = right;

    return COMPARE(a->job, b->job)       ?: COMPARE(a->since, b->since)
           ?: COMPARE(b->seen_at, a->seen_at) ?: COMPARE(b->cpus, a->cpus) ?: COMPARE(b->gpus, a->gpus);
}

/* Where one node has ended a job, the others only see it go. */
static bool is_acted_on(enum outcome outcome)
{
    return outcome >= OUTCOME_CANCELLED && outcome <= OUTCOME_FINISHED;
}

static bool has_last_word(const struct waste_span *a, const struct waste_span *b)
{
    return (COMPARE(is_acted_on(a->outcome), is_acted_on(b->outcome))
                ?: COMPARE(a->seen_at, b->seen_at) ?: COMPARE(a->outcome, b->outcome)) > 0;
}

/* The lines of a job that overlap are of one hang, all of whose time has the outcome of its end. */
static void settle_outcomes(struct waste *waste)
{
    struct waste_span *spans = waste->spans.items;

    for (size_t first = 0, end; first < waste->spans.count; first = end) {
        const struct waste_span *last_word = &spans[first];
        time_t until = last_word->until;

        for (end = first + 1; end < waste->spans.count && spans[end].job == spans[first].job &&
                              (spans[end].since < until || spans[end].since == spans[first].since);
             end++) {
            until = MAX(until, spans[end].until);
            last_word = has_last_word(&spans[end], last_word) ? &spans[end] : last_word;
        }

        uint32_t row =
            find_row(&waste->tables[WASTE_BY_OUTCOME], outcome_names.items[last_word->outcome]);
        for (size_t i = first; i < end; i++)
            spans[i].rows[WASTE_BY_OUTCOME] = row;
    }
}

static void drop_overlaps(struct waste *waste)
{
    struct waste_span *last = NULL;

    VEC_EACH (span, &waste->spans) {
        bool is_same_job = last && last->job == span->job;

        if (is_same_job && span->until <= last->until)
            continue;
        if (is_same_job)
            span->since = MAX(span->since, last->until);
        last = last ? last + 1 : waste->spans.items;
        *last = *span;
    }
    waste->spans.count = last ? (size_t)(last + 1 - waste->spans.items) : 0;
}

static double count_core_seconds(const struct waste_span *span, time_t since, time_t until)
{
    return (double)(MIN(until, span->until) - MAX(since, span->since)) * (span->cpus ?: 1);
}

static void charge(struct waste_row *row, const struct waste_span *span)
{
    row->jobs += row->jobs == 0 || row->last_job != span->job;
    row->last_job = span->job;
    row->core_seconds += count_core_seconds(span, span->since, span->until);
    row->gpu_seconds += (double)(span->until - span->since) * span->gpus;
}

static int compare_rows(const void *left, const void *right)
{
    const struct waste_row *a = left, *b = right;

    return COMPARE(b->core_seconds, a->core_seconds) ?: COMPARE(b->jobs, a->jobs)
                                                      ?: strcmp(a->key, b->key);
}

void waste_conclude(struct waste *waste)
{
    VEC_SORT(&waste->spans, compare_spans);
    settle_outcomes(waste);
    drop_overlaps(waste);
    VEC_EACH (span, &waste->spans) {
        for (size_t key = 0; key < WASTE_KEYS; key++)
            charge(&waste->tables[key].rows.items[span->rows[key]], span);
        charge(&waste->total, span);
        if (!span->cpus)
            charge(&waste->unsized, span);
        waste->first = MIN(waste->first ?: span->since, span->since);
        waste->last = MAX(waste->last, span->until);
    }
    ARRAY_EACH (table, waste->tables) {
        VEC_SORT(&table->rows, compare_rows);
        while (table->rows.count && table->rows.items[table->rows.count - 1].jobs == 0)
            free(table->rows.items[--table->rows.count].remark);
    }
}

double waste_core_hours(const struct waste_row *row)
{
    return row->core_seconds / duration_seconds(HOUR);
}

double waste_gpu_hours(const struct waste_row *row)
{
    return row->gpu_seconds / duration_seconds(HOUR);
}

double *waste_spread(const struct waste *waste, time_t start, time_t length, size_t count)
{
    double *periods = alloc_zeroed(count, sizeof *periods);

    VEC_EACH (span, &waste->spans) {
        for (time_t i = (span->since - start) / length; start + i * length < span->until; i++)
            periods[i] += count_core_seconds(span, start + i * length, start + (i + 1) * length);
    }
    return periods;
}

void waste_clear(struct waste *waste)
{
    ARRAY_EACH (table, waste->tables) {
        VEC_EACH (row, &table->rows)
            free(row->remark);
        VEC_FREE(&table->rows);
        labels_clear(&table->keys);
    }
    VEC_FREE(&waste->spans);
}
