/* What only a live report can hold, and the views that `hangdog show` does not print. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/render.h"
#include "render/text.h"

#define PID 100

static int make_report(void **state)
{
    struct report *report = *state = alloc_zeroed(1, sizeof *report);

    report_init(report);
    report->judgement.verdict = VERDICT_HUNG;
    VEC_PUSH(&report->snapshot.processes,
             (struct process){ .pid = PID, .name = "job", .rank = NO_RANK });
    return 0;
}

static int free_report(void **state)
{
    report_clear(*state);
    free(*state);
    return 0;
}

static struct thread *add_thread(struct report *report, const struct stack *stack)
{
    struct process *process = report->snapshot.processes.items;
    pid_t tid = PID + (pid_t)process->threads.count;

    return VEC_PUSH(&process->threads,
                    (struct thread){ .tid = tid, .name = "worker", .stack = stack });
}

/* Frames f0, f1 and so on, of which those from `first_managed` are managed. */
static const struct stack *make_stack(struct report *report, size_t count, size_t first_managed)
{
    struct frame frames[STACK_MAX_FRAMES] = { 0 };

    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = alloc_format("f%zu", i);
        frames[i].function = catalog_string(report->snapshot.catalog, name);
        frames[i].kind = i < first_managed ? FRAME_NATIVE : FRAME_MANAGED;
        frames[i].in_runtime = i < first_managed && first_managed < count;
    }
    return catalog_stack(report->snapshot.catalog,
                         &(struct stack){ .frames = frames, .count = count, .complete = true });
}

static char *rendered(text_view *view, const struct report *report, enum format format)
{
    struct text text;

    render_view(text_begin(&text), report, format, view);
    return text_end(&text);
}

static void assert_count(const char *text, const char *part, size_t wanted)
{
    size_t count = 0;

    for (const char *at = text; (at = strstr(at, part)); at++)
        count++;
    if (count != wanted)
        fail_msg("'%s' is %zu times, not %zu, in:\n%.4000s", part, count, wanted, text);
}

static void holders_are_listed_once_and_strangers_apart(void **state)
{
    struct wait *wait = &add_thread(*state, NULL)->wait;

    wait->kind = WAIT_PIPE_READ;
    wait_add_holder(wait, (struct holder){ .kind = HOLDER_PROCESS, .id = 9 });
    wait_add_holder(wait, (struct holder){ .kind = HOLDER_THREAD, .id = 5 });
    wait_add_holder(wait, (struct holder){ .kind = HOLDER_THREAD, .id = 9 });
    wait_add_holder(wait, (struct holder){ .kind = HOLDER_SHARER, .id = 6 });
    wait_add_holder(wait, (struct holder){ .kind = HOLDER_ANYONE, .id = 0 });
    wait_add_holder(wait, (struct holder){ .kind = HOLDER_OUTSIDE, .id = 0 });
    wait_add_holder(wait, (struct holder){ .kind = HOLDER_OUTSIDE, .id = 7 });

    AUTO_FREE char *json = rendered(text_view_report, *state, FORMAT_JSON);
    assert_count(json, "\"holders\":[5,9],\"outside_holders\":[7]", 1);
}

static void any_bytes_in_a_name_stay_text(void **state)
{
    strcpy(add_thread(*state, NULL)->name, "\xff\033[2J\xc2\x9b\"");

    AUTO_FREE char *json = rendered(text_view_stacks, *state, FORMAT_JSON);
    AUTO_FREE char *text = rendered(text_view_stacks, *state, FORMAT_TEXT);
    assert_count(json, "\"\\\\xff\\u001b[2J\\\\xc2\\\\x9b\\\"\"", 1);
    assert_count(text, "\\xff\\x1b[2J\\xc2\\x9b", 1);
}

static void ten_thousand_threads_share_their_stack(void **state)
{
    const struct stack *stack = make_stack(*state, 3, 3);

    for (int i = 0; i < 10000; i++)
        add_thread(*state, stack)->state = i < 9000 ? THREAD_PARKED : THREAD_TIMED;

    AUTO_FREE char *json = rendered(text_view_stacks, *state, FORMAT_JSON);
    AUTO_FREE char *text = rendered(text_view_stacks, *state, FORMAT_TEXT);
    assert_count(json, "\"f0\"", 1);
    assert_string_equal(text, "process job (100): 10000 threads\n\n"
                              "job (100), 9000 threads \"worker\" 100-9099: parked\n"
                              "job (100), 1000 threads \"worker\" 9100-10099: timed\n"
                              "    #0   f0\n    #1   f1\n    #2   f2\n");
}

static void only_the_full_view_names_every_thread_of_a_group(void **state)
{
    for (int i = 0; i < 10; i++)
        snprintf(add_thread(*state, NULL)->name, NAME_SIZE, "pool-%d", i);

    AUTO_FREE char *folded = rendered(text_view_report, *state, FORMAT_TEXT);
    AUTO_FREE char *full = rendered(text_view_stacks, *state, FORMAT_TEXT);
    assert_count(folded, "\"pool-3\" 103 and 6 more", 1);
    assert_count(folded, "pool-9", 0);
    assert_count(full, "pool-9", 1);
}

static void a_finding_alone_is_short_but_reaches_the_managed_frames(void **state)
{
    struct report *report = *state;
    struct finding *finding =
        VEC_PUSH(&report->judgement.findings, (struct finding){ .kind = FINDING_SHUTDOWN_HANG,
                                                                .confidence = CONFIDENCE_LIKELY,
                                                                .advice = alloc_string("End it."),
                                                                .culprits = 1 });
    struct text text;

    VEC_PUSH(&finding->threads, add_thread(report, make_stack(report, 40, 12))->tid);
    VEC_PUSH(&finding->threads, add_thread(report, make_stack(report, 1, 1))->tid);
    text_view_findings(text_begin(&text), report, true);

    AUTO_FREE char *log = text_end(&text);
    assert_true(text_starts_with(log, "hangdog: shutdown_hang (likely)"));
    assert_count(log, "\"worker\"", 1);
    assert_count(log, "f1\n    ...\n    #11  f11\n    #12  f12 [managed]\n", 1);
    assert_true(text_ends_with(log, "f18 [managed]\n    ...\n  Advice: End it.\n"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_report, free_report)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(holders_are_listed_once_and_strangers_apart),
        TEST(any_bytes_in_a_name_stay_text),
        TEST(ten_thousand_threads_share_their_stack),
        TEST(only_the_full_view_names_every_thread_of_a_group),
        TEST(a_finding_alone_is_short_but_reaches_the_managed_frames),
    };

    text_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
