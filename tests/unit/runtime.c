/* The runtime interface, with runtimes that exist only here. */
#include "runtime/runtime.h"

#include "unit.h"

#define PID 100

/* What the runtimes below find in the process. */
static struct {
    bool has_fibers, hides_tasks, hides_timers;
    char *program;
    unsigned closed;
} facts;

struct fibers {
    uint64_t id;
};

static bool open_fibers(const struct inspection *inspection)
{
    struct fibers *fibers = inspection->state;

    assert_int_equal(fibers->id, 0);
    fibers->id = 7;
    return facts.has_fibers;
}

static void close_fibers(void *state)
{
    assert_int_equal(((const struct fibers *)state)->id, 7);
    facts.closed++;
}

static const struct stack *make_stack(const struct inspection *inspection)
{
    struct catalog *catalog = inspection->snapshot->catalog;
    const struct frame frames[] = {
        { .function = catalog_string(catalog, "fiber_park"), .inlined = true },
        { .function = catalog_string(catalog, "work") },
        { .function = catalog_string(catalog, "fiber_job.run"), .kind = FRAME_MANAGED },
        { .function = NULL },
    };

    return catalog_stack(catalog, &(struct stack){ frames, ARRAY_COUNT(frames), true, false });
}

static void read_owner(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    const struct fibers *fibers = inspection->state;

    (void)trace;
    wait_add_holder(&thread->wait,
                    (struct holder){ .kind = HOLDER_TASK, .id = PID, .task = fibers->id });
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    (void)trace;
    thread->stack = make_stack(inspection);
}

static bool read_tasks(const struct inspection *inspection)
{
    const struct fibers *fibers = inspection->state;
    struct process *process = inspection->process;

    VEC_PUSH(&process->tasks, (struct task){ .id = fibers->id, .stack = make_stack(inspection) });
    VEC_PUSH(&process->timers, (struct timer){ .wakes = fibers->id, .due = SECOND });
    return !facts.hides_tasks;
}

static bool read_spinner_timers(const struct inspection *inspection)
{
    assert_null(inspection->state);
    VEC_PUSH(&inspection->process->timers, (struct timer){ .period = SECOND });
    return !facts.hides_timers;
}

/* With this defined here, the linker leaves out the real table. */
const struct runtime *const runtime_table[] = {
    &(const struct runtime){ .name = "plain", .allows_32_bit = true },
    &(const struct runtime){
        .name = "fibers",
        .functions = "fiber_*",
        .reserved_signals = SIGNAL_BIT(SIGUSR1),
        .state_size = sizeof(struct fibers),
        .open = open_fibers,
        .wait = read_owner,
        .frames = add_frames,
        .tasks = read_tasks,
        .close = close_fibers,
    },
    &(const struct runtime){
        .reserved_signals = SIGNAL_BIT(SIGUSR2),
        .spins = true,
        .programs = "spinner",
        .tasks = read_spinner_timers,
    },
    NULL,
};

static struct snapshot snapshot;
static struct process *process;
static struct thread *thread;

static int set_up(void **state)
{
    (void)state;
    snapshot = (struct snapshot){ .catalog = catalog_new() };
    process = VEC_PUSH(&snapshot.processes, (struct process){ .pid = PID });
    thread = VEC_PUSH(&process->threads, (struct thread){ .tid = PID });
    facts = (__typeof__(facts)){ .has_fibers = true, .program = (char *)"/bin/job" };
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    snapshot_clear(&snapshot);
    return 0;
}

/* Calls the interface in the worker's order. */
static void inspect(void)
{
    static const struct trace trace;
    const struct target target = { .process = process, .tid = PID, .program = facts.program };
    static const rule_vec no_rules;
    static const struct job job;
    struct inspection inspection = { .process = process,
                                     .target = &target,
                                     .snapshot = &snapshot,
                                     .job = &job,
                                     .rules = &no_rules };

    runtime_open(&inspection);
    thread->stack = &(const struct stack){ 0 };
    runtime_read_wait(&inspection, thread, &trace);
    runtime_add_frames(&inspection, thread, &trace);
    thread->stack = runtime_mark_frames(&inspection, thread->stack);
    runtime_classify(&inspection);
    runtime_close(&inspection);
}

TEST(every_hook_gets_its_own_state)
{
    inspect();
    assert_string_equal(process->runtime, "fibers");
    assert_int_equal(thread->wait.holders.count, 1);
    assert_int_equal(thread->wait.holders.items->task, 7);
    assert_int_equal(process->tasks.count, 1);
    assert_int_equal(process->tasks.items->id, 7);
    assert_int_equal(process->timers.count, 1);
    assert_int_equal(process->timers.items->wakes, 7);
    assert_false(process->has_unread_tasks);
    assert_true(process->never_spins);
    assert_int_equal(facts.closed, 1);
}

TEST(several_runtimes_add_up)
{
    facts.program = (char *)"/bin/spinner";
    inspect();
    assert_string_equal(process->runtime, "fibers");
    assert_int_equal(process->reserved_signals, USER_SIGNALS);
    assert_int_equal(process->timers.count, 2);
    assert_false(process->never_spins);
}

TEST(an_unreadable_list_is_unknown)
{
    facts.program = (char *)"/bin/spinner";
    for (unsigned hidden = 4; hidden-- > 0;) {
        facts.hides_tasks = hidden & 1;
        facts.hides_timers = hidden & 2;
        inspect();
        assert_int_equal(process->has_unread_tasks, hidden != 0);
        assert_int_equal(process->tasks.count, 1);
    }
}

TEST(nothing_is_left_of_a_runtime_after_exec)
{
    facts.program = (char *)"/bin/spinner";
    inspect();
    facts.has_fibers = false;
    facts.program = (char *)"/bin/true";
    inspect();
    assert_string_equal(process->runtime, "plain");
    assert_int_equal(process->tasks.count + process->timers.count, 0);
    assert_int_equal(process->reserved_signals, 0);
    assert_true(process->never_spins);
    assert_int_equal(facts.closed, 1);
}

TEST(a_32_bit_process_gets_only_runtimes_that_allow_it)
{
    thread->sample.is_32_bit = true;
    inspect();
    assert_string_equal(process->runtime, "plain");
    assert_int_equal(process->tasks.count, 0);
}

TEST(only_the_runtimes_own_frames_are_marked)
{
    inspect();
    assert_int_equal(thread->stack->count, 4);
    for (size_t i = 0; i < thread->stack->count; i++)
        assert_int_equal(thread->stack->frames[i].in_runtime, i == 0);
    assert_ptr_equal(process->tasks.items->stack, thread->stack);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_hook_gets_its_own_state),
        CASE(several_runtimes_add_up),
        CASE(an_unreadable_list_is_unknown),
        CASE(nothing_is_left_of_a_runtime_after_exec),
        CASE(a_32_bit_process_gets_only_runtimes_that_allow_it),
        CASE(only_the_runtimes_own_frames_are_marked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
