#include "worker/wire.h"

#include "base/alloc.h"
#include "unit.h"

struct message_parts {
    struct thread thread;
    struct process process;
    string_vec strings;
};

static void transfer_parts(struct wire *wire, struct message_parts *parts)
{
    wire_thread(wire, &parts->thread);
    wire_process(wire, &parts->process);
    wire_strings(wire, &parts->strings);
}

static void clear_parts(struct message_parts *parts)
{
    wait_clear(&parts->thread.wait);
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
        { .kind = FRAME_MANAGED, .guessed = true },
    };
    const struct stack *stack = catalog_stack(catalog, &(struct stack){ frames, 2, true, false });
    struct message_parts parts = {
        .thread = { .role = ROLE_FINALIZER,
                    .stack = stack,
                    .wait = { .kind = WAIT_OTHER, .object = alloc_string("\xff\n") } },
        .process = { .runtime = "mono", .phase = PHASE_EXITING, .rank = NO_RANK },
    };

    wait_add_holder(&parts.thread.wait, (struct holder){ HOLDER_OUTSIDE, 12, 0, 3, true, false });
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
    wire.stacks = (__typeof__(wire.stacks)){ 0 };
    transfer_parts(&wire, parts);
    VEC_FREE(&wire.stacks);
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
    assert_int_equal(got.strings.count, 1);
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
        cmocka_unit_test(a_message_that_is_cut_short_is_broken),
        cmocka_unit_test(garbage_gives_only_values_that_are_in_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
