#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "act/report_file.h"
#include "base/alloc.h"
#include "base/text.h"
#include "format/encode.h"

/* Each test runs in an empty folder. */
struct fixture {
    char folder[32];
    struct report report;
    char *line;
};

static int enter_folder(void **state)
{
    struct fixture *fixture = *state = alloc_zeroed(1, sizeof *fixture);

    report_init(&fixture->report);
    AUTO_FREE char *json = encode_report(&fixture->report);
    fixture->line = alloc_format("%s\n", json);
    umask(022);
    strcpy(fixture->folder, "/tmp/hangdog-test.XXXXXX");
    return mkdtemp(fixture->folder) ? chdir(fixture->folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    AUTO_FREE struct fixture *fixture = *state;

    report_clear(&fixture->report);
    free(fixture->line);
    return nftw(fixture->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void assert_reads(int fd, const char *wanted)
{
    char got[4096] = "";

    assert_true(read(fd, got, sizeof got - 1) >= 0);
    assert_string_equal(got, wanted);
}

static void assert_holds(const char *path, const char *wanted)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    assert_reads(fd, wanted);
}

static bool append(const struct report *report, const char *path)
{
    AUTO_FREE char *json = encode_report(report);
    return report_file_append(json, path);
}

static void assert_stored(const struct report *report, const char *path)
{
    AUTO_FREE char *written = report_file_write(report, path);
    assert_non_null(written);
    assert_string_equal(written, path);
}

static void assert_refused(const struct report *report, const char *path, int wanted)
{
    AUTO_FREE char *written = report_file_write(report, path);
    assert_int_equal(errno, wanted);
    assert_null(written);
}

static mode_t mode_of(const char *path)
{
    struct stat status;

    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static void create(const char *path, const char *text)
{
    AUTO_CLOSE int fd = creat(path, 0644);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

static void files_are_private_whatever_the_umask(void **state)
{
    const struct fixture *fixture = *state;

    create("report", "old");
    umask(0);
    assert_stored(&fixture->report, "report");
    assert_int_equal(mode_of("report"), S_IFREG | 0600);
    assert_holds("report", fixture->line);

    umask(0777);
    assert_stored(&fixture->report, "report");
    assert_true(append(&fixture->report, "record"));
    assert_int_equal(mode_of("report"), S_IFREG | 0600);
    assert_int_equal(mode_of("record"), S_IFREG | 0600);
}

static void a_failed_write_keeps_the_old_report_and_leaves_no_draft(void **state)
{
    const struct fixture *fixture = *state;
    struct rlimit before;
    glob_t drafts;

    create("report", "old");
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 10, before.rlim_max });
    AUTO_FREE char *written = report_file_write(&fixture->report, "report");
    int error = errno;
    setrlimit(RLIMIT_FSIZE, &before);

    assert_null(written);
    assert_int_equal(error, EFBIG);
    assert_holds("report", "old");
    assert_int_equal(glob(".hangdog*", 0, NULL, &drafts), GLOB_NOMATCH);
}

static void a_directory_gets_new_names_that_stay_inside_it(void **state)
{
    struct fixture *fixture = *state;

    fixture->report.snapshot.host = alloc_string("node1");
    fixture->report.snapshot.job.id = alloc_string("../\033 x");
    AUTO_FREE char *first = report_file_write(&fixture->report, "reports/");
    AUTO_FREE char *second = report_file_write(&fixture->report, "reports");

    assert_true(text_matches(first, "reports/hangdog-*Z-node1-..___x-??????.json"));
    assert_true(text_matches(second, "reports/hangdog-*.json"));
    assert_string_not_equal(first, second);
    assert_int_equal(mode_of(first), S_IFREG | 0600);
    assert_refused(&fixture->report, "missing/reports/", ENOENT);
}

static void a_link_is_never_followed_to_a_file(void **state)
{
    const struct fixture *fixture = *state;

    create("precious", "data");
    assert_int_equal(symlink("precious", "link"), 0);
    assert_stored(&fixture->report, "link");
    assert_holds("precious", "data");

    assert_int_equal(symlink("nowhere", "dangling"), 0);
    assert_refused(&fixture->report, "dangling", ENOENT);
    assert_true(S_ISLNK(mode_of("dangling")));
}

static void a_fifo_is_written_to_and_never_waited_on_for_ever(void **state)
{
    struct fixture *fixture = *state;

    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_refused(&fixture->report, "fifo", ENXIO);

    AUTO_CLOSE int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    assert_stored(&fixture->report, "fifo");
    assert_reads(reader, fixture->line);
    assert_true(append(&fixture->report, "fifo"));
    assert_reads(reader, fixture->line);

    snapshot_warn(&fixture->report.snapshot, "%*s", fcntl(reader, F_GETPIPE_SZ), "");
    assert_refused(&fixture->report, "fifo", ETIMEDOUT);
    assert_true(S_ISFIFO(mode_of("fifo")));
}

static void a_redirected_descriptor_keeps_what_others_write_to_it(void **state)
{
    const struct fixture *fixture = *state;
    AUTO_CLOSE int fd = creat("output", 0644);
    AUTO_FREE char *path = alloc_format("/dev/fd/%d", fd);
    AUTO_FREE char *wanted = alloc_format("before\n%safter\n", fixture->line);

    dprintf(fd, "before\n");
    assert_stored(&fixture->report, path);
    dprintf(fd, "after\n");
    assert_holds("output", wanted);
}

static void a_socket_is_written_to_and_its_closing_is_only_an_error(void **state)
{
    const struct fixture *fixture = *state;
    int ends[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    AUTO_FREE char *path = alloc_format("/dev/fd/%d", ends[0]);
    assert_stored(&fixture->report, path);
    assert_reads(ends[1], fixture->line);
    close(ends[1]);
    assert_refused(&fixture->report, path, EPIPE);
    close(ends[0]);
}

static void a_torn_line_does_not_spoil_the_next(void **state)
{
    const struct fixture *fixture = *state;
    AUTO_FREE char *wanted = alloc_format("{\"for\n%s%s", fixture->line, fixture->line);

    create("record", "{\"for");
    assert_true(append(&fixture->report, "record"));
    assert_true(append(&fixture->report, "record"));
    assert_holds("record", wanted);
}

static void a_full_record_is_rotated(void **state)
{
    const struct fixture *fixture = *state;

    create("record", "old");
    assert_int_equal(truncate("record", REPORT_FILE_ROTATE_SIZE - 1), 0);
    assert_true(append(&fixture->report, "record"));
    assert_holds("record", fixture->line);
    assert_holds("record.1", "old");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(files_are_private_whatever_the_umask),
        TEST(a_failed_write_keeps_the_old_report_and_leaves_no_draft),
        TEST(a_directory_gets_new_names_that_stay_inside_it),
        TEST(a_link_is_never_followed_to_a_file),
        TEST(a_fifo_is_written_to_and_never_waited_on_for_ever),
        TEST(a_redirected_descriptor_keeps_what_others_write_to_it),
        TEST(a_socket_is_written_to_and_its_closing_is_only_an_error),
        TEST(a_torn_line_does_not_spoil_the_next),
        TEST(a_full_record_is_rotated),
    };

    text_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
