/* The parsers of files under /proc. */
#include "os/proc.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "job/job.h"
#include "sample/maps.h"
#include "sample/memory.h"
#include "sample/thread.h"
#include "unit.h"

#define FIELDS " S 7 8 9 0 -1 4194304 100 101 2 3 14 15 0 0 20 -5 6 0 2222"

TEST(a_long_path_is_not_cut)
{
    char slashes[1000] = "";

    memset(slashes, '/', sizeof slashes - 1);

    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "/proc%sself/status", slashes);
    assert_non_null(text);
}

TEST(stat_survives_any_name)
{
    static const char *const names[] = { "sh", "", "a) R 1 (b", "two\nlines", ")" };

    ARRAY_EACH (name, names) {
        AUTO_FREE char *text = alloc_format("42 (%s)" FIELDS " 1 2\n", *name);
        struct proc_stat stat;

        assert_true(proc_parse_stat(text, &stat));
        assert_string_equal(stat.name, *name);
        assert_int_equal(stat.state, 'S');
        assert_int_equal(stat.ppid, 7);
        assert_int_equal(stat.reaped_faults, 101);
        assert_int_equal(stat.user_ticks, 14);
        assert_int_equal(stat.system_ticks, 15);
        assert_int_equal(stat.threads, 6);
        assert_int_equal(stat.start_time, 2222);
    }
}

TEST(stat_tells_a_32_bit_process_by_its_stack)
{
    static const struct {
        const char *rest;
        bool is_32_bit;
    } cases[] = {
        { " 1 2 3 4194304 4198400 4292870144 0 0\n", true },
        { " 1 2 3 4194304 4198400 140737488347136 0 0\n", false },
        { " 1 2 3 1 1 0 0 0\n", false }, /* refused */
        { " 1 2 3", false },
    };

    ARRAY_EACH (one, cases) {
        AUTO_FREE char *text = alloc_format("42 (sh)" FIELDS "%s", one->rest);
        struct proc_stat stat;

        assert_true(proc_parse_stat(text, &stat));
        assert_int_equal(stat.is_32_bit, one->is_32_bit);
    }
}

TEST(stat_tells_job_control_from_a_debugger_by_the_exit_code)
{
    static const struct {
        unsigned exit_code;
        char state;
    } cases[] = {
        { PTRACE_EVENT_STOP << 8 | SIGSTOP, 'T' },
        { PTRACE_EVENT_STOP << 8 | SIGTRAP, 't' },
        { SIGSTOP, 't' },
    };

    ARRAY_EACH (one, cases) {
        AUTO_FREE char *text = alloc_format(
            "42 (sh) t%s 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 "
            "47 48 49 50 51 %u\n",
            &FIELDS[2], one->exit_code);
        struct proc_stat stat;

        assert_true(proc_parse_stat(text, &stat));
        assert_int_equal(stat.state, one->state);
    }
}

TEST(stat_that_is_cut_short_is_refused)
{
    static const char whole[] = "42 (sh)" FIELDS;

    for (int length = 0; length <= strrchr(whole, ' ') - whole; length++) {
        AUTO_FREE char *text = alloc_format("%.*s", length, whole);
        assert_false(proc_parse_stat(text, &(struct proc_stat){ 0 }));
    }
}

TEST(call_has_arguments_and_a_position)
{
    struct call call =
        thread_parse_call("202 0x1 0x80 0x2 0x0 0x5 0xffffffffffffffff 0x7ffc00000010 0x401000\n");

    assert_int_equal(call.status, CALL_BLOCKED);
    assert_int_equal(call.number, 202);
    assert_memory_equal(call.args, ((uint64_t[]){ 1, 0x80, 2, 0, 5, UINT64_MAX }),
                        sizeof call.args);
    assert_int_equal(call.sp, 0x7ffc00000010);
    assert_int_equal(call.pc, 0x401000);
}

TEST(call_may_be_no_call)
{
    struct call fault = thread_parse_call("-1 0x7ffc00000010 0x401000\n");

    assert_int_equal(fault.status, CALL_FAULTED);
    assert_int_equal(fault.pc, 0x401000);
    assert_int_equal(thread_parse_call("running\n").status, CALL_RUNNING);
    assert_int_equal(thread_parse_call("-1 0x0 0x0\n").status, CALL_GONE);
}

TEST(call_of_a_32_bit_process_is_not_interpreted)
{
    struct call call = thread_parse_call("7 0x1 0x0 0x0 0x0 0x0 0x0 0xffd01000 0xf7f00549\n");

    assert_int_equal(call.status, CALL_BLOCKED);
    assert_int_equal(call.number, CALL_UNKNOWN);
}

TEST(maps_are_read_and_nonsense_is_skipped)
{
    struct maps maps;

    maps_parse(&maps, alloc_string("1000-3000 r-xp 0000a000 103:1f 77     /my dir/a.so (deleted)\n"
                                   "2000-3000 rw-p 00000000 00:00 0\n"
                                   "nonsense\n"
                                   "3000-4000 rw-s 00000000 00:00 0 \n"
                                   "6000-5000 rw-p 00000000 00:00 0\n"
                                   "7000-8000 r"));
    assert_int_equal(maps.mappings.count, 2);

    const struct mapping *code = maps_at(&maps, 0x2fff), *data = maps_at(&maps, 0x3000);
    assert_string_equal(code->path, "/my dir/a.so");
    assert_true(code->deleted && code->executable && !code->writable && !code->shared);
    assert_int_equal(code->offset, 0xa000);
    assert_int_equal(code->device, makedev(0x103, 0x1f));
    assert_int_equal(code->inode, 77);
    assert_string_equal(data->path, "");
    assert_true(data->writable && data->shared);
    assert_null(maps_at(&maps, 0xfff));
    assert_null(maps_at(&maps, 0x4000));
    assert_ptr_equal(maps_find_code(&maps, "*.so"), code);
    maps_clear(&maps);

    maps_parse(&maps, NULL);
    assert_null(maps_at(&maps, 0x1000));
}

TEST(a_string_may_cross_pages_or_end_with_the_last)
{
    size_t size = (size_t)getpagesize();
    char *pages = mmap(NULL, 3 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *across = pages + size - 3, *last = pages + 2 * size - 4;
    AUTO_CLOSE int fd = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    struct memory *memory = memory_new(fd);

    memcpy(across, "across", sizeof "across");
    memcpy(last, "end", sizeof "end");
    munmap(pages + 2 * size, size);

    AUTO_FREE char *whole = memory_string(memory, (uintptr_t)across, 100);
    AUTO_FREE char *cut = memory_string(memory, (uintptr_t)across, 4);
    AUTO_FREE char *end = memory_string(memory, (uintptr_t)last, 100);
    assert_string_equal(whole, "across");
    assert_string_equal(cut, "acro");
    assert_string_equal(end, "end");
    memory_free(memory);
    munmap(pages, 2 * size);
}

/* It has a child, which forks once it is continued. All else that they do is to stop. */
static void run_family(void)
{
    setpgid(0, 0);
    if (fork() == 0) {
        raise(SIGSTOP);
        if (fork() < 0)
            _exit(EXIT_FAILURE);
    }
    for (;;)
        raise(SIGSTOP);
}

/* Lists the job until it has so many members, and all are stopped. */
static void await_members(struct job *job, job_member_vec *members, size_t count)
{
    duration deadline = duration_now() + MINUTE;

    for (size_t stopped = 0; stopped < count && duration_now() < deadline; usleep(1000)) {
        job_list_readable(job, members);
        stopped = 0;
        VEC_EACH (member, members)
            stopped += proc_state(member->pid) == 'T';
    }
}

TEST(a_process_that_had_no_child_is_listed_with_its_first)
{
    AUTO(job_clear) struct job job = { .extent = JOB_TREE };
    AUTO_VEC job_member_vec members = { 0 };
    pid_t root = fork();

    assert_true(root >= 0);
    if (root == 0)
        run_family();
    job_set_root(&job, root);
    await_members(&job, &members, 2);
    job_list_readable(&job, &members);

    size_t childless = job.childless.count;
    kill(-root, SIGCONT);
    await_members(&job, &members, 3);
    kill(-root, SIGKILL);
    waitpid(root, NULL, 0);
    assert_int_equal(childless, 1);
    assert_int_equal(members.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_path_is_not_cut),
        cmocka_unit_test(stat_survives_any_name),
        cmocka_unit_test(stat_tells_a_32_bit_process_by_its_stack),
        cmocka_unit_test(stat_tells_job_control_from_a_debugger_by_the_exit_code),
        cmocka_unit_test(stat_that_is_cut_short_is_refused),
        cmocka_unit_test(call_has_arguments_and_a_position),
        cmocka_unit_test(call_may_be_no_call),
        cmocka_unit_test(call_of_a_32_bit_process_is_not_interpreted),
        cmocka_unit_test(maps_are_read_and_nonsense_is_skipped),
        cmocka_unit_test(a_string_may_cross_pages_or_end_with_the_last),
        cmocka_unit_test(a_process_that_had_no_child_is_listed_with_its_first),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
