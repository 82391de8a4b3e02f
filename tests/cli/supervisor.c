/* The limits on work that never returns, with real children and limits short enough to wait for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "job/kill.h"
#include "os/subprocess.h"
#include "os/supervised.h"

#define SHORT (50 * MILLISECOND)
#define FAILURE 3

static void assert_no_child_is_left(void)
{
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

static int let_timer_expire(const struct supervisor *supervisor, void *context)
{
    (void)context;
    supervisor_allow(supervisor, SHORT);
    return pause();
}

static void a_watcher_that_breaks_its_promise_is_abandoned(void **state)
{
    assert_int_equal(supervised_run(let_timer_expire, state, FAILURE, NULL), FAILURE);
    assert_no_child_is_left();
}

static int rearm_timer_late(const struct supervisor *supervisor, void *context)
{
    struct timespec beyond_grace = duration_to_timespec(SUPERVISOR_GRACE + SECOND);

    (void)context;
    supervisor_allow(supervisor, SHORT);
    poll(&(struct pollfd){ supervisor->timer, POLLIN, 0 }, 1, -1);
    supervisor_allow(supervisor, MINUTE);
    nanosleep(&beyond_grace, NULL);
    return 42;
}

static void a_watcher_that_answers_within_the_grace_goes_on(void **state)
{
    assert_int_equal(supervised_run(rearm_timer_late, state, FAILURE, NULL), 42);
}

static int is_open(const struct supervisor *supervisor, void *fd)
{
    (void)supervisor;
    return fcntl(*(int *)fd, F_GETFD) >= 0;
}

static void a_watcher_holds_no_descriptor_of_the_caller(void **state)
{
    AUTO_CLOSE int fd = dup(STDOUT_FILENO);

    (void)state;
    assert_int_equal(supervised_run(is_open, &(int){ fd }, FAILURE, NULL), false);
}

static void never_return(void *task)
{
    *(int *)task = 1;
    pause();
}

static void an_errand_is_given_up_at_its_limit(void **state)
{
    int result = 0;

    (void)state;
    assert_false(subprocess_call(never_return, &result, sizeof result, SHORT));
    assert_int_equal(result, 0);
    assert_no_child_is_left();
}

static void a_shell_command_is_killed_with_its_children(void **state)
{
    (void)state;
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    AUTO_FREE char *failure = subprocess_shell("sleep 1000 & wait", &(string_vec){ 0 }, SECOND);
    assert_string_equal(failure, "was killed at its limit of 1 s");
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, SIGKILL);
}

static void a_later_owner_of_a_pid_is_not_signalled(void **state)
{
    struct job job = { .extent = JOB_TREE };
    pid_vec survivors = { 0 };
    pid_t child = subprocess_fork();
    int status;

    (void)state;
    if (child == 0)
        _exit(pause());
    assert_true(job_set_root(&job, child));
    job.root_start_time--;
    job_kill(&job, SIGKILL, 0, &survivors);

    job.root_start_time++;
    job_kill(&job, SIGUSR1, MINUTE, &survivors);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, SIGUSR1);
    assert_int_equal(survivors.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_watcher_that_breaks_its_promise_is_abandoned),
        cmocka_unit_test(a_watcher_that_answers_within_the_grace_goes_on),
        cmocka_unit_test(a_watcher_holds_no_descriptor_of_the_caller),
        cmocka_unit_test(an_errand_is_given_up_at_its_limit),
        cmocka_unit_test(a_shell_command_is_killed_with_its_children),
        cmocka_unit_test(a_later_owner_of_a_pid_is_not_signalled),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
