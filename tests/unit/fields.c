/* These walk the tables, so they cover each row as soon as it is added. */
#include "model/fields.h"

#include <string.h>

#include "base/alloc.h"
#include "format/encode.h"
#include "format/snapshot.h"
#include "format/state.h"
#include "judge/history.h"
#include "render/redact.h"
#include "unit.h"

#define PRIVATE "/home/alice/a"

// NOLINTBEGIN(misc-no-recursion): the depth is that of the tables
/* Gives every row a value that is not blank. A holder is then a set, but for those in a set. */
static void fill(const struct type *type, void *value, struct catalog *catalog, bool is_in_set)
{
    if (type->kind == TYPE_STRUCT) {
        ROW_EACH (row, type)
            fill(row->type, (char *)value + row->offset, catalog, is_in_set);
    } else if (type->kind == TYPE_VECTOR) {
        type_resize(type, value, 1);
        ITEM_EACH (item, type, value) {
            fill(type->item, item, catalog, is_in_set);
            if (is_in_set)
                ((struct holder *)item)->kind = HOLDER_PROCESS;
        }
    } else if (type->kind == TYPE_SHARED && !is_in_set) {
        AUTO_FREE void *record = alloc_zeroed(1, type->item->size);

        fill(type->item, record, catalog, type->item == &holder_set_type);
        *(const void **)value = type->item->intern(catalog, record);
        type_clear(type->item, record);
    } else if (type->kind >= TYPE_STRING && type->kind <= TYPE_CHARS) {
        type_set_text(type, value, "at " PRIVATE, catalog);
    } else if (type->kind == TYPE_ENUM) {
        type_store(type, value, (int64_t)type->names->count - 1);
    } else if (type->kind == TYPE_BITS || type->kind == TYPE_FINGERPRINT) {
        type_store(type, value, -1);
    } else if (type->kind == TYPE_SECONDS || type->kind == TYPE_MILLISECONDS) {
        type_store(type, value, 250 * MILLISECOND);
    } else if (type->kind < TYPE_STRING) {
        type_store(type, value, 1);
    }
}

static void compare(const char *key, const struct type *type, const void *a, const void *b,
                    enum carrier carrier)
{
    const struct any_vec *first = a, *second = b;

    if (type->kind == TYPE_STRUCT) {
        ROW_EACH (row, type) {
            if (row->flags & carrier)
                compare(row->key, row->type, (const char *)a + row->offset,
                        (const char *)b + row->offset, carrier);
        }
    } else if (type->kind == TYPE_VECTOR) {
        assert_int_equal(first->count, second->count);
        ITEM_EACH (item, type, first)
            compare(key, type->item, item, second->items + (item - first->items), carrier);
    } else if (type->kind == TYPE_SHARED && *(const void *const *)a) {
        compare(key, type->item, *(const void *const *)a, *(const void *const *)b, carrier);
    } else if (type->kind >= TYPE_STRING && type->kind <= TYPE_CHARS) {
        assert_string_equal(type_text(type, a) ?: "(none)", type_text(type, b) ?: "(none)");
    } else if (memcmp(a, b, type->size) != 0) {
        fail_msg("%s differs", key);
    }
}
// NOLINTEND(misc-no-recursion)

static void fill_report(struct report *report)
{
    report_init(report);
    fill(&report_type, report, report->snapshot.catalog, false);
}

static void read_text(const struct document *document, const char *text, struct report *report)
{
    report_init(report);

    AUTO_FREE char *fault = decode(document, text, strlen(text), report, &(size_t){ 0 });
    assert_string_equal(fault ?: "", "");
}

TEST(a_snapshot_keeps_each_of_its_fields)
{
    AUTO(report_clear) struct report sent;
    AUTO(report_clear) struct report got;

    fill_report(&sent);
    alloc_replace(&sent.snapshot.host, alloc_string("\xff\\x41\"\n\x01"));

    AUTO_FREE char *text = snapshot_encode(&sent.snapshot);
    read_text(&snapshot_document, text, &got);
    compare("", &report_type, &sent, &got, IN_SNAPSHOT);
}

/* Without its row, a field of a sample or a history would be 0 in a replay. */
TEST(a_snapshot_has_all_that_the_history_reads_and_writes)
{
    AUTO(report_clear) struct report live;
    AUTO(report_clear) struct report replayed;

    fill_report(&live);
    live.snapshot.history.suspended = false;
    live.snapshot.history.now = MINUTE;
    THREAD_EACH (process, thread, &live.snapshot) {
        thread->sample.is_new = false;
        thread->sample.counters.on_cpu = SECOND;
    }

    AUTO_FREE char *text = snapshot_encode(&live.snapshot);
    read_text(&snapshot_document, text, &replayed);
    history_add(&live.snapshot, SECOND);
    history_add(&replayed.snapshot, SECOND);
    compare("", &report_type, &live, &replayed, IN_SNAPSHOT);

    /* A row has set the first byte of each field, so only padding can be all zeroes. */
    struct thread thread = { 0 };
    fill(&thread_type, &thread, live.snapshot.catalog, false);
    for (size_t at = 0; at < sizeof thread.history; at += sizeof(uint64_t))
        assert_true(((const char *)&thread.history)[at]);
    type_clear(&thread_type, &thread);
}

TEST(the_state_keeps_each_of_its_fields_to_the_last_bit)
{
    AUTO(report_clear) struct report sent;
    AUTO(report_clear) struct report got;
    AUTO(actions_clear) struct actions done = { 0 };
    AUTO(actions_clear) struct actions known = { 0 };
    struct sweep_state saved = { .examined = { .at = 1000 * DAY + 1, .verdict = VERDICT_HUNG } },
                       again;

    fill_report(&sent);
    fill(&actions_type, &done, NULL, false);
    report_init(&got);

    AUTO_FREE char *text = state_encode(&saved, &done, &sent);
    AUTO_FREE char *fault = state_decode(text, &again, &known, &got);
    assert_string_equal(fault ?: "", "");
    assert_true(again.examined.at == saved.examined.at && again.examined.verdict == VERDICT_HUNG);
    compare("", &actions_type, &done, &known, IN_STATE);
    compare("", &report_type, &sent, &got, IN_STATE);
}

TEST(redaction_drops_what_no_row_keeps)
{
    AUTO(labels_clear) struct labels hosts = { 0 };
    AUTO(report_clear) struct report report;

    fill_report(&report);
    alloc_replace(&report.snapshot.host, alloc_string("node1"));
    alloc_replace(&report.snapshot.job.user, alloc_string("alice"));
    redact_report(&report, &hosts);
    assert_null(report.snapshot.job.account);
    assert_null(report.snapshot.files.paths);
    THREAD_EACH (process, thread, &report.snapshot) {
        assert_true(thread->tid == 1 && thread->wait.holders.count == 1);
        assert_null(strstr(thread->name, "alice"));
        assert_string_equal(thread->stack->frames->function, "at a");
        assert_string_equal(thread->stack->frames->module->path, "a");
        assert_false(thread->stack->frames->source || thread->wait.object || process->host);
        assert_false(thread->sample.call.sp || process->untranslated);
    }
}

TEST(a_snapshot_of_format_1_keeps_its_renamed_fields_and_its_sets)
{
    AUTO(report_clear) struct report report;

    read_text(&snapshot_document,
              "{\"format\":1,\"type\":\"snapshot\",\"depth\":\"confirm\",\"root\":1,"
              "\"patience_ns\":1,\"processes\":[{\"pid\":1,\"tasks_place\":\"ab\","
              "\"tasks_moved_at_ns\":2,\"threads\":[{\"tid\":1,\"kernel_state\":\"S\","
              "\"call_status\":\"blocked\",\"moved_at_ns\":3,\"longest_timeout_ns\":4,"
              "\"has_timed_out\":true,\"wait\":{\"kind\":\"poll\",\"reach\":\"job\","
              "\"holders\":[{\"kind\":\"set\"},{\"kind\":\"set\",\"id\":1}]}}]}],\"holder_sets\":["
              "{\"holders\":[{\"kind\":\"process\",\"id\":5}]},"
              "{\"holders\":[{\"kind\":\"process\",\"id\":6}]}]}",
              &report);

    struct process *process;
    const struct thread *thread = snapshot_thread(&report.snapshot, 1, &process);
    const struct thread_history *history = &thread->history;
    pid_t next = 5;

    assert_true(process->history.tasks.place == 0xab && process->history.tasks.since == 2);
    assert_int_equal(thread->sample.call.status, CALL_BLOCKED);
    assert_true(history->stay.since == 3 && history->turns.timeout == 4);
    assert_true(history->turns.has_timed_out);
    HOLDER_EACH (holder, &thread->wait.holders)
        assert_int_equal(holder->id, next++);
    assert_int_equal(next, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_keeps_each_of_its_fields),
        cmocka_unit_test(a_snapshot_has_all_that_the_history_reads_and_writes),
        cmocka_unit_test(the_state_keeps_each_of_its_fields_to_the_last_bit),
        cmocka_unit_test(redaction_drops_what_no_row_keeps),
        cmocka_unit_test(a_snapshot_of_format_1_keeps_its_renamed_fields_and_its_sets),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
