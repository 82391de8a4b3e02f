/* Which threads a fork has left behind. */
#include "model/snapshot.h"
#include "unit.h"

#define FORKED_AT 500

static const struct stack *make_stack(struct snapshot *snapshot, const char *inner,
                                      const char *outer)
{
    const struct frame frames[] = {
        { .module = catalog_module(snapshot->catalog, inner, NULL) },
        { .module = catalog_module(snapshot->catalog, outer, NULL) },
    };

    return catalog_stack(snapshot->catalog, &(struct stack){ frames, 2, .complete = true });
}

static void add_thread(struct process *process, pid_t tid, uint64_t start_time,
                       const struct stack *stack)
{
    VEC_PUSH(&process->threads,
             (struct thread){ .tid = tid, .stack = stack, .sample = { start_time, .state = 'S' } });
}

static void only_older_threads_are_left(void **state)
{
    struct snapshot snapshot;

    (void)state;
    snapshot_init(&snapshot);
    VEC_PUSH(&snapshot.processes, (struct process){ .pid = 10 });
    VEC_PUSH(&snapshot.processes, (struct process){ 20, 10, .sample.start_time = FORKED_AT });

    struct process *parent = snapshot.processes.items, *child = parent + 1;
    const struct stack *interpreted = make_stack(&snapshot, "/libpython3.so", "/libpython3.so");
    add_thread(parent, 10, 1, interpreted);
    add_thread(parent, 11, 2, interpreted);
    add_thread(parent, 12, 2, make_stack(&snapshot, "/libmany.so", "/libmany.so"));
    add_thread(parent, 13, 2, make_stack(&snapshot, "/libmany.so", "/libmany.so"));
    add_thread(parent, 14, FORKED_AT, make_stack(&snapshot, "/libpool.so", "/libpool.so"));
    add_thread(parent, 21, FORKED_AT, interpreted);
    add_thread(child, 20, FORKED_AT, interpreted);
    assert_int_equal(clues_left_threads(&snapshot, child).count, 0);

    child->is_forked = true;
    struct left_threads left = clues_left_threads(&snapshot, child);
    assert_int_equal(left.count, 4);
    assert_string_equal(left.library, "libmany.so");
    assert_false(left.is_awaited);

    child->threads.items->stack = make_stack(&snapshot, "/libpool.so", "/libpython3.so");
    left = clues_left_threads(&snapshot, child);
    assert_string_equal(left.library, "libpool.so");
    assert_true(left.is_awaited);

    /* The library has started its threads again. */
    add_thread(child, 22, FORKED_AT, make_stack(&snapshot, "/libpool.so", "/libpool.so"));
    assert_false(clues_left_threads(&snapshot, child).is_awaited);
    snapshot_clear(&snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(only_older_threads_are_left) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
