/* Verdicts on a made-up process of three threads, which is looked at once a second. */
#include "judge/judge.h"

#include "base/alloc.h"
#include "judge/history.h"
#include "model/report.h"
#include "unit.h"

#define PATIENCE 30 /* seconds */
#define ROOT 100

struct trial {
    struct report report;
    struct thread *main, *second, *third;
};

static void set_wait(struct thread *thread, enum wait_kind kind, enum reach reach)
{
    wait_clear(&thread->wait);
    thread->wait = (struct wait){ .kind = kind, .reach = reach };
    thread->sample.state = 'S';
    thread->sample.call.status = CALL_BLOCKED;
}

static void wait_for_mutex(struct thread *thread, const struct thread *owner)
{
    set_wait(thread, WAIT_MUTEX, REACH_HOLDERS);
    wait_add_holder(&thread->wait, (struct holder){ .kind = HOLDER_THREAD, .id = owner->tid });
}

static void sleep_for_a_time(struct thread *thread)
{
    set_wait(thread, WAIT_SLEEP, REACH_HOLDERS);
    thread->wait.deadline = DEADLINE_APPLICATION;
}

static void make_runnable(struct thread *thread)
{
    set_wait(thread, WAIT_NONE, REACH_HOLDERS);
    thread->sample.state = 'R';
    thread->sample.call.status = CALL_RUNNING;
}

static void look(struct trial *trial)
{
    struct report *report = &trial->report;

    history_add(&report->snapshot, PATIENCE * SECOND);
    judgement_clear(&report->judgement);
    report->judgement = judge(&report->snapshot, NULL, PATIENCE * SECOND);
    THREAD_EACH (process, thread, &trial->report.snapshot)
        thread->sample.is_new = thread->sample.ran = thread->sample.progressed = false;
}

/* All three begin on a condition variable. */
static void begin(struct trial *trial)
{
    struct process process = {
        .pid = ROOT,
        .name = "job",
        .rank = NO_RANK,
        .sample.live_tid = ROOT,
    };

    report_init(&trial->report);
    trial->report.snapshot.depth = DEPTH_CONFIRM;
    trial->report.snapshot.scope.root = ROOT;
    for (pid_t tid = ROOT; tid < ROOT + 3; tid++) {
        struct thread *thread =
            VEC_PUSH(&process.threads, (struct thread){ .tid = tid, .sample.is_new = true });

        set_wait(thread, WAIT_COND, REACH_JOB);
        wait_add_holder(&thread->wait, (struct holder){ .kind = HOLDER_SHARER, .id = ROOT });
    }
    VEC_PUSH(&trial->report.snapshot.processes, process);
    trial->main = process.threads.items;
    trial->second = trial->main + 1;
    trial->third = trial->main + 2;
    look(trial);
}

static void end(struct trial *trial)
{
    report_clear(&trial->report);
}

#define TRIAL(name)                                                                                \
    AUTO(end) struct trial name;                                                                   \
    begin(&name)

/* Lets time pass. Each second `mover`, unless it is NULL, runs for `cpu`. */
static enum verdict pass(struct trial *trial, int seconds, struct thread *mover, duration cpu)
{
    while (seconds-- > 0) {
        trial->report.snapshot.history.now += SECOND;
        if (mover) {
            mover->sample.ran = true;
            mover->sample.counters.runs++;
            mover->sample.counters.on_cpu += cpu;
            mover->sample.spent = cpu;
        }
        look(trial);
        if (mover)
            mover->sample.spent = 0;
    }
    return trial->report.judgement.verdict;
}

static enum verdict idle(struct trial *trial, int seconds)
{
    return pass(trial, seconds, NULL, 0);
}

static enum verdict tick(struct trial *trial, int seconds, struct thread *thread)
{
    return pass(trial, seconds, thread, 50 * MICROSECOND);
}

static void assert_finding(const struct trial *trial, enum finding_kind kind,
                           enum confidence confidence)
{
    assert_int_equal(trial->report.judgement.findings.count, 1);
    VEC_EACH (finding, &trial->report.judgement.findings) {
        assert_int_equal(finding->kind, kind);
        assert_int_equal(finding->confidence, confidence);
    }
}

TEST(each_thread_gets_its_state)
{
    TRIAL(t);

    sleep_for_a_time(t.second);
    sleep_for_a_time(t.third);
    tick(&t, 1, t.third);
    assert_int_equal(t.third->state, THREAD_TIMED);
    tick(&t, 1, t.third);
    assert_int_equal(t.main->state, THREAD_PARKED);
    assert_int_equal(t.second->state, THREAD_TIMED);
    assert_int_equal(t.third->state, THREAD_TICKING);

    set_wait(t.main, WAIT_NONE, REACH_OUTSIDE);
    t.second->sample.state = 'T';
    t.third->sample.state = 'Z';
    idle(&t, 1);
    assert_int_equal(t.main->state, THREAD_UNKNOWN);
    assert_int_equal(t.second->state, THREAD_STOPPED);
    assert_int_equal(t.third->state, THREAD_ZOMBIE);
}

TEST(a_lock_cycle_is_certain_before_the_patience_ends_though_others_work)
{
    TRIAL(t);

    wait_for_mutex(t.main, t.second);
    wait_for_mutex(t.second, t.main);
    assert_int_equal(pass(&t, 1, t.third, SECOND / 2), VERDICT_WORKING);
    assert_int_equal(pass(&t, 3, t.third, SECOND / 2), VERDICT_HUNG);
    assert_int_equal(t.third->state, THREAD_ACTIVE);
    assert_finding(&t, FINDING_LOCK_CYCLE, CONFIDENCE_CERTAIN);
    assert_int_equal(t.report.judgement.findings.items->culprits, 2);
}

TEST(a_deadline_beside_a_lock_cycle_is_a_limit_until_its_thread_goes_on)
{
    TRIAL(t);

    wait_for_mutex(t.main, t.second);
    wait_for_mutex(t.second, t.main);
    sleep_for_a_time(t.third);
    t.third->wait.timeout = 9 * PATIENCE * SECOND;
    assert_int_equal(idle(&t, PATIENCE), VERDICT_SUSPECT);

    t.third->wait.timeout = DAY;
    assert_int_equal(idle(&t, 1), VERDICT_HUNG);

    t.third->wait.timeout = MINUTE;
    assert_int_equal(idle(&t, 1), VERDICT_SUSPECT);
    t.third->sample.progressed = true;
    tick(&t, 1, t.third);
    assert_int_equal(idle(&t, 1), VERDICT_HUNG);
    assert_int_equal(t.third->state, THREAD_TIMED);
}

TEST(a_cycle_with_a_deadline_is_no_hang)
{
    TRIAL(t);

    wait_for_mutex(t.main, t.second);
    wait_for_mutex(t.second, t.main);
    t.second->wait.deadline = DEADLINE_APPLICATION;
    assert_int_equal(idle(&t, 3 * PATIENCE), VERDICT_WAITING);
}

TEST(a_cycle_that_main_does_not_wait_for_is_only_possible)
{
    TRIAL(t);

    wait_for_mutex(t.second, t.third);
    wait_for_mutex(t.third, t.second);
    make_runnable(t.main);
    assert_int_equal(pass(&t, PATIENCE, t.main, SECOND), VERDICT_SUSPECT);
    assert_finding(&t, FINDING_LOCK_CYCLE, CONFIDENCE_POSSIBLE);
}

TEST(silence_is_likely_a_hang_once_the_patience_ends)
{
    TRIAL(t);

    assert_int_equal(idle(&t, PATIENCE - 1), VERDICT_WAITING);
    assert_int_equal(idle(&t, 1), VERDICT_HUNG);
    assert_finding(&t, FINDING_ALL_BLOCKED, CONFIDENCE_LIKELY);
}

TEST(a_wait_on_the_outside_is_only_possibly_a_hang)
{
    TRIAL(t);

    set_wait(t.second, WAIT_SOCKET, REACH_OUTSIDE);
    assert_int_equal(idle(&t, PATIENCE), VERDICT_SUSPECT);
    assert_finding(&t, FINDING_ALL_BLOCKED, CONFIDENCE_POSSIBLE);
}

TEST(a_long_sleep_is_waiting_and_a_heartbeat_is_suspect)
{
    TRIAL(t);

    sleep_for_a_time(t.second);
    assert_int_equal(idle(&t, 3 * PATIENCE), VERDICT_WAITING);
    assert_int_equal(tick(&t, PATIENCE, t.second), VERDICT_SUSPECT);
}

TEST(a_thread_that_is_starved_of_the_cpu_is_working)
{
    TRIAL(t);

    wait_for_mutex(t.main, t.second);
    make_runnable(t.second);
    assert_int_equal(idle(&t, 3 * PATIENCE), VERDICT_WORKING);

    /* This one is always caught asleep, but spends its time in the run queue. */
    sleep_for_a_time(t.second);
    for (int i = 0; i < 3 * PATIENCE; i++) {
        t.second->sample.counters.queued += SECOND * 9 / 10;
        assert_int_equal(tick(&t, 1, t.second), VERDICT_WORKING);
    }
}

TEST(a_burst_of_load_pauses_the_patience)
{
    TRIAL(t);

    sleep_for_a_time(t.second);
    tick(&t, PATIENCE - 5, t.second);
    for (int i = 0; i < PATIENCE; i++) {
        t.second->sample.counters.queued += SECOND * 9 / 10;
        assert_int_equal(tick(&t, 1, t.second), VERDICT_WORKING);
    }
    assert_int_equal(tick(&t, 4, t.second), VERDICT_WAITING);
    assert_int_equal(tick(&t, 1, t.second), VERDICT_SUSPECT);
}

TEST(a_suspension_is_no_hang_and_starts_the_patience_again)
{
    TRIAL(t);

    idle(&t, PATIENCE - 1);
    t.report.snapshot.history.suspended = true;
    assert_int_equal(idle(&t, 3 * PATIENCE), VERDICT_WAITING);
    t.report.snapshot.history.suspended = false;
    assert_int_equal(idle(&t, PATIENCE - 1), VERDICT_WAITING);
    assert_int_equal(idle(&t, 1), VERDICT_HUNG);
}

TEST(a_service_thread_hides_no_hang_by_making_progress)
{
    TRIAL(t);

    sleep_for_a_time(t.third);
    t.third->role = ROLE_SERVICE;
    for (int i = 0; i < PATIENCE; i++) {
        t.third->sample.progressed = true;
        tick(&t, 1, t.third);
    }
    assert_finding(&t, FINDING_ALL_BLOCKED, CONFIDENCE_LIKELY);
}

TEST(a_service_thread_that_computes_is_progress)
{
    TRIAL(t);

    make_runnable(t.third);
    t.third->role = ROLE_SERVICE;
    assert_int_equal(pass(&t, 3 * PATIENCE, t.third, SECOND), VERDICT_WORKING);
    assert_int_equal(t.report.judgement.quiet_for, 0);
}

static const struct frame own_frame = { "main", .file = "/home/a/job.py", .kind = FRAME_MANAGED };
static const struct frame library_frame = { "beat", .file = "/venv/site-packages/beat.py",
                                            .kind = FRAME_MANAGED };
static const struct stack own_stack = { &own_frame, 1, .complete = true };
static const struct stack library_stack = { &library_frame, 1, .complete = true };

/* The main thread is the user's. The second sleeps for a second at a time, and is followed. */
static void begin_ticking(struct trial *trial, const struct stack *stack)
{
    trial->main->stack = &own_stack;
    trial->second->stack = stack;
    trial->main->sample.detail = trial->second->sample.detail = DETAIL_FRAMES;
    trial->second->sample.was_read = true;
    sleep_for_a_time(trial->second);
    assert_int_equal(tick(trial, PATIENCE + 2, trial->second), VERDICT_SUSPECT);
    trial->second->sample.was_followed = true;
}

TEST(a_librarys_ticks_hold_a_finding_back_until_the_horizon)
{
    TRIAL(t);

    begin_ticking(&t, &library_stack);
    assert_int_equal(t.report.judgement.findings.items->likely_in, 0);
    assert_int_equal(tick(&t, PATIENCE, t.second), VERDICT_SUSPECT);
    assert_int_equal(t.report.judgement.findings.items->likely_in, 8 * PATIENCE * SECOND);
    assert_int_equal(tick(&t, 8 * PATIENCE - 1, t.second), VERDICT_SUSPECT);
    assert_int_equal(tick(&t, 1, t.second), VERDICT_HUNG);
}

TEST(no_horizon_ends_a_loop_that_is_the_users_or_looks_outside_or_is_not_followed)
{
    for (int twin = 0; twin < 3; twin++) {
        TRIAL(t);

        begin_ticking(&t, twin == 0 ? &own_stack : &library_stack);
        t.second->errand = twin == 1 ? "polls input" : NULL;
        t.second->sample.was_followed = twin != 2;
        assert_int_equal(tick(&t, 20 * PATIENCE, t.second), VERDICT_SUSPECT);
        assert_int_equal(t.report.judgement.findings.items->likely_in, 0);
    }
}

static struct task *add_task(struct trial *trial, uint64_t id, enum wait_kind kind)
{
    struct process *process = trial->report.snapshot.processes.items;

    return VEC_PUSH(&process->tasks, (struct task){ id, .wait = { kind, .reach = REACH_JOB } });
}

TEST(a_task_that_can_run_or_will_be_woken_keeps_the_job_from_being_hung)
{
    TRIAL(t);
    struct process *process = t.report.snapshot.processes.items;
    struct task *task = add_task(&t, 7, WAIT_NONE);

    assert_int_equal(idle(&t, PATIENCE), VERDICT_WAITING);
    task->wait.kind = WAIT_COND;
    assert_int_equal(idle(&t, 1), VERDICT_HUNG);

    /* Only a timeout that is due before the horizon makes its wait no hang. */
    struct timer *timer = VEC_PUSH(&process->timers, (struct timer){ .wakes = 7, .due = HOUR });
    task->stack = &own_stack;
    t.main->sample.was_read = true;
    assert_int_equal(idle(&t, PATIENCE + 1), VERDICT_SUSPECT);
    timer->period = SECOND;
    assert_int_equal(idle(&t, 1), VERDICT_SUSPECT);
    *timer = (struct timer){ .wakes = 7, .due = 2 * PATIENCE * SECOND };
    assert_int_equal(idle(&t, 1), VERDICT_WAITING);
}

TEST(tasks_that_could_not_be_read_are_not_absent)
{
    TRIAL(t);

    t.report.snapshot.processes.items->has_unread_tasks = true;
    assert_int_equal(idle(&t, PATIENCE), VERDICT_SUSPECT);
}

TEST(a_lock_that_a_task_holds_fares_as_that_task)
{
    TRIAL(t);
    struct task *task = add_task(&t, 7, WAIT_NONE);

    set_wait(t.main, WAIT_MUTEX, REACH_HOLDERS);
    wait_add_holder(&t.main->wait, (struct holder){ HOLDER_TASK, ROOT, .task = 7 });
    assert_int_equal(idle(&t, PATIENCE), VERDICT_WAITING);
    task->thread = ROOT;
    assert_int_equal(idle(&t, 1), VERDICT_HUNG);
}

TEST(a_limited_view_lowers_or_drops_what_rests_on_patience)
{
    TRIAL(t);
    struct job_scope *scope = &t.report.snapshot.scope;

    *scope = (struct job_scope){ ROOT, .brief = true };
    assert_int_equal(idle(&t, PATIENCE), VERDICT_SUSPECT);
    *scope = (struct job_scope){ ROOT, .script_elsewhere = true };
    assert_int_equal(idle(&t, 1), VERDICT_SUSPECT);
    *scope = (struct job_scope){ ROOT, .purpose = PURPOSE_NAMED };
    assert_int_equal(idle(&t, 1), VERDICT_HUNG);
    *scope = (struct job_scope){ ROOT, .purpose = PURPOSE_UNKNOWN };
    assert_int_equal(idle(&t, 1), VERDICT_WAITING);

    *scope = (struct job_scope){ ROOT, PURPOSE_UNKNOWN, .brief = true };
    wait_for_mutex(t.main, t.second);
    wait_for_mutex(t.second, t.main);
    idle(&t, 1);
    assert_finding(&t, FINDING_LOCK_CYCLE, CONFIDENCE_CERTAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thread_gets_its_state),
        cmocka_unit_test(a_lock_cycle_is_certain_before_the_patience_ends_though_others_work),
        cmocka_unit_test(a_deadline_beside_a_lock_cycle_is_a_limit_until_its_thread_goes_on),
        cmocka_unit_test(a_cycle_with_a_deadline_is_no_hang),
        cmocka_unit_test(a_cycle_that_main_does_not_wait_for_is_only_possible),
        cmocka_unit_test(silence_is_likely_a_hang_once_the_patience_ends),
        cmocka_unit_test(a_wait_on_the_outside_is_only_possibly_a_hang),
        cmocka_unit_test(a_long_sleep_is_waiting_and_a_heartbeat_is_suspect),
        cmocka_unit_test(a_thread_that_is_starved_of_the_cpu_is_working),
        cmocka_unit_test(a_burst_of_load_pauses_the_patience),
        cmocka_unit_test(a_librarys_ticks_hold_a_finding_back_until_the_horizon),
        cmocka_unit_test(
            no_horizon_ends_a_loop_that_is_the_users_or_looks_outside_or_is_not_followed),
        cmocka_unit_test(a_suspension_is_no_hang_and_starts_the_patience_again),
        cmocka_unit_test(a_service_thread_hides_no_hang_by_making_progress),
        cmocka_unit_test(a_service_thread_that_computes_is_progress),
        cmocka_unit_test(a_task_that_can_run_or_will_be_woken_keeps_the_job_from_being_hung),
        cmocka_unit_test(tasks_that_could_not_be_read_are_not_absent),
        cmocka_unit_test(a_lock_that_a_task_holds_fares_as_that_task),
        cmocka_unit_test(a_limited_view_lowers_or_drops_what_rests_on_patience),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
