#include "worker/wire.h"

#include <string.h>

#include "base/alloc.h"
#include "unit.h"

struct message_parts {
    struct thread thread;
    struct process process;
    string_vec strings;
};

static void transfer_parts(struct wire *wire, struct message_parts *parts)
{
    wire_value(wire, &thread_type, &parts->thread, FROM_WORKER);
    wire_value(wire, &process_type, &parts->process, FROM_WORKER);
    wire_value(wire, &string_vec_type, &parts->strings, FROM_WORKER);
}

static void clear_parts(struct message_parts *parts)
{
    type_release(&thread_type, &parts->thread);
    process_clear(&parts->process);
    string_vec_clear(&parts->strings);
}

/* Returns the stack that it wrote. */
static const struct stack *write_example(struct wire *wire)
{
    struct catalog *catalog = catalog_new();
    const struct frame frames[] = {
        { .function = catalog_string(catalog, "f"),
          .module = catalog_module(catalog, "/a", "ab"),
          .offset = UINT64_MAX,
          .file = catalog_string(catalog, "f.c"),
          .line = 9,
          .inlined = true },
        { .kind = FRAME_MANAGED, .guessed = true, .in_runtime = true },
    };
    const struct stack *stack = catalog_stack(catalog, &(struct stack){ frames, 2, true, false });
    struct message_parts parts = {
        .thread = { .role = ROLE_FINALIZER,
                    .stack = stack,
                    .wait = { .kind = WAIT_OTHER, .object = alloc_string("\xff\n") } },
        .process = { .runtime = "mono",
                     .phase = PHASE_EXITING,
                     .rank = NO_RANK,
                     .reserved_signals = UINT64_MAX,
                     .never_spins = true,
                     .has_unread_tasks = true },
    };

    wait_add_holder(&parts.thread.wait,
                    (struct holder){ HOLDER_OUTSIDE, 12, .group = 3, "postgres", true });
    struct task *task = VEC_PUSH(&parts.process.tasks, (struct task){ .id = 7, .stack = stack });
    wait_add_holder(&task->wait, (struct holder){ .kind = HOLDER_TASK, .task = UINT64_MAX });
    VEC_PUSH(&parts.process.timers, (struct timer){ .wakes = 7, .due = -SECOND, .period = SECOND });
    VEC_PUSH(&parts.strings, alloc_string(""));
    *wire = (struct wire){ .catalog = catalog };
    transfer_parts(wire, &parts);
    clear_parts(&parts);
    return stack;
}

static void clear_wire(struct wire *wire)
{
    catalog_free(wire->catalog);
    wire_clear(wire);
}

/* Returns whether it made sense. */
static bool read_parts(struct wire wire, size_t size, struct message_parts *parts)
{
    wire.reading = true;
    wire.size = size;
    memset(wire.pools, 0, sizeof wire.pools);
    transfer_parts(&wire, parts);
    ARRAY_EACH (pool, wire.pools)
        numbering_clear(pool);
    assert_true(wire.position <= size);
    return !wire.broken;
}

TEST(results_survive_a_round_trip)
{
    AUTO(clear_wire) struct wire wire;
    AUTO(clear_parts) struct message_parts got = { 0 };
    const struct stack *stack = write_example(&wire);

    assert_true(read_parts(wire, wire.size, &got));
    assert_ptr_equal(got.thread.stack, stack);
    assert_int_equal(got.thread.role, ROLE_FINALIZER);
    assert_int_equal(got.thread.wait.kind, WAIT_OTHER);
    assert_null(got.thread.wait.call);
    assert_string_equal(got.thread.wait.object, "\xff\n");
    assert_int_equal(got.thread.wait.holders.count, 1);
    VEC_EACH (holder, &got.thread.wait.holders)
        assert_true(holder->id == 12 && holder->group == 3 && holder->by_channel && !holder->stray);
    assert_string_equal(got.process.runtime, "mono");
    assert_int_equal(got.process.phase, PHASE_EXITING);
    assert_int_equal(got.process.rank, NO_RANK);
    assert_true(got.process.reserved_signals == UINT64_MAX && got.process.never_spins);
    assert_true(got.process.has_unread_tasks);
    assert_int_equal(got.process.tasks.count, 1);
    VEC_EACH (task, &got.process.tasks) {
        assert_true(task->id == 7 && task->stack == stack && task->wait.holders.count == 1);
        VEC_EACH (holder, &task->wait.holders)
            assert_true(holder->kind == HOLDER_TASK && holder->task == UINT64_MAX);
    }
    assert_int_equal(got.process.timers.count, 1);
    VEC_EACH (timer, &got.process.timers)
        assert_true(timer->wakes == 7 && timer->due == -SECOND && timer->period == SECOND);
    assert_int_equal(got.strings.count, 1);
}

static bool overrides_are_accepted(struct job_overrides overrides)
{
    AUTO(wire_clear) struct wire wire = { 0 };

    wire_value(&wire, &job_overrides_type, &overrides, FROM_WORKER);
    wire.reading = true;
    wire_value(&wire, &job_overrides_type, &overrides, FROM_WORKER);
    return !wire.broken;
}

TEST(overrides_are_checked)
{
    assert_true(
        overrides_are_accepted((struct job_overrides){ .patience = DAY, .claims.id = "42" }));
    assert_false(overrides_are_accepted((struct job_overrides){ .claims.array_id = "../1" }));
}

/* An honest worker cuts a number at its bound, so this writes the message by hand. */
static bool patience_is_accepted(duration patience)
{
    AUTO(wire_clear) struct wire wire = { 0 };

    wire_number(&wire, (uint64_t)patience, UINT64_MAX);
    for (size_t i = 1; i < job_overrides_type.count; i++)
        wire_number(&wire, 0, 0);
    wire.reading = true;
    wire_value(&wire, &job_overrides_type, &(struct job_overrides){ 0 }, FROM_WORKER);
    return !wire.broken;
}

TEST(a_number_beyond_its_bounds_is_refused)
{
    assert_true(patience_is_accepted(DURATION_MAX));
    assert_false(patience_is_accepted(DURATION_MAX + 1));
    assert_false(patience_is_accepted(-1));
}

static bool holder_is_accepted(struct holder holder)
{
    AUTO(clear_wire) struct wire wire = { .catalog = catalog_new() };
    AUTO(clear_parts) struct message_parts parts = { .thread.wait.kind = WAIT_POLL };

    wait_add_holder(&parts.thread.wait, holder);
    transfer_parts(&wire, &parts);
    return read_parts(wire, wire.size, &parts);
}

TEST(a_set_is_where_it_is_said_to_be_and_holds_no_other)
{
    struct holder member = { HOLDER_PROCESS, .id = 7 };
    const struct holder_set inner = { .members = { &member, .count = 1 } };
    struct holder nested = { HOLDER_SET, .set = &inner };
    const struct holder_set outer = { .members = { &nested, .count = 1 } };

    assert_true(holder_is_accepted(nested));
    assert_false(holder_is_accepted((struct holder){ .kind = HOLDER_SET }));
    assert_false(holder_is_accepted((struct holder){ HOLDER_THREAD, .set = &inner }));
    assert_false(holder_is_accepted((struct holder){ HOLDER_SET, .set = &outer }));
}

/* Each worker gets the roster of the whole job, which may have other users' processes. */
TEST(the_roster_has_no_wait_stack_or_register)
{
    AUTO(wire_clear) struct wire wire = { 0 };
    struct thread sent = { .tid = 7,
                           .wait.kind = WAIT_MUTEX,
                           .stack = &(struct stack){ 0 },
                           .sample.call = { CALL_BLOCKED, .args[0] = 2, .sp = 3 } };
    struct thread got = { 0 };

    wire_value(&wire, &thread_type, &sent, IN_ROSTER);
    wire.reading = true;
    wire_value(&wire, &thread_type, &got, IN_ROSTER);
    assert_true(got.tid == 7 && got.sample.call.status == CALL_BLOCKED);
    assert_false(got.wait.kind || got.stack || got.sample.call.args[0] || got.sample.call.sp);
}

TEST(a_message_that_is_cut_short_is_broken)
{
    AUTO(clear_wire) struct wire wire;

    write_example(&wire);
    for (size_t size = 0; size < wire.size; size++) {
        AUTO(clear_parts) struct message_parts got = { 0 };
        assert_false(read_parts(wire, size, &got));
    }
}

TEST(garbage_gives_only_values_that_are_in_range)
{
    uint64_t seed = 1;
    unsigned refused = 0;

    for (int round = 0; round < 3000; round++) {
        AUTO(clear_wire) struct wire wire;
        AUTO(clear_parts) struct message_parts got = { 0 };

        write_example(&wire);
        for (int i = 0; i <= round % 3; i++) {
            size_t place = unit_random(&seed, wire.size);
            wire.data[place] = (uint8_t)unit_random(&seed, 256);
        }
        refused += !read_parts(wire, wire.size, &got);
        assert_true(got.thread.wait.kind < wait_kind_names.count);
        assert_true(got.thread.role < thread_role_names.count);
        assert_true(got.process.phase < process_phase_names.count);
        assert_true(!got.thread.stack || got.thread.stack->count <= STACK_MAX_FRAMES);
        VEC_EACH (string, &got.strings)
            assert_non_null(*string);
    }
    assert_true(refused > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_survive_a_round_trip),
        cmocka_unit_test(overrides_are_checked),
        cmocka_unit_test(a_number_beyond_its_bounds_is_refused),
        cmocka_unit_test(a_set_is_where_it_is_said_to_be_and_holds_no_other),
        cmocka_unit_test(the_roster_has_no_wait_stack_or_register),
        cmocka_unit_test(a_message_that_is_cut_short_is_broken),
        cmocka_unit_test(garbage_gives_only_values_that_are_in_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
