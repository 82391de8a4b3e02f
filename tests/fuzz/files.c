/*
 * Any bytes in place of any one file that is read from /proc or from a scheduler. The first byte
 * chooses the file. A first run learns which files there are, lists them, and leaves their real
 * contents in files/ as seeds. Link with --wrap=openat,--wrap=subprocess_call; run it in a PID
 * namespace.
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/runtime.h"
#include "sample/access.h"
#include "sample/freezer.h"
#include "sample/sample.h"
#include "sched/node_jobs.h"
#include "stack/code.h"
#include "wait/decode.h"
#include "wait/mount.h"
#include "worker/credentials.h"
#include "worker/environment.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
int __real_openat(int dir, const char *path, int flags);
int __wrap_openat(int dir, const char *path, int flags);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static string_vec paths;
static const uint8_t *input; /* NULL in the first run */
static size_t input_size;

static struct job job = { .extent = JOB_TREE };
static int locked, listener, set, timer;

static void learn(int dir, const char *path)
{
    VEC_EACH (known, &paths) {
        if (strcmp(*known, path) == 0)
            return;
    }

    size_t size;
    AUTO_CLOSE int fd = __real_openat(dir, path, O_RDONLY);
    AUTO_FREE char *text = fd < 0 ? NULL : proc_slurp_fd(fd, &size);
    AUTO_FREE char *name = alloc_format("files/%zu", paths.count);
    AUTO_FCLOSE FILE *seed = text ? fopen(name, "we") : NULL;

    if (seed) {
        fputc((int)paths.count, seed);
        fwrite(text, 1, size, seed);
        puts(*VEC_PUSH(&paths, alloc_string(path)));
    }
}

int __wrap_openat(int dir, const char *path, int flags)
{
    if (!input)
        learn(dir, path);
    if (!input || strcmp(path, paths.items[input[0] % paths.count]) != 0)
        return __real_openat(dir, path, flags);

    int fd = memfd_create("input", 0);
    if (pwrite(fd, input + 1, input_size - 1, 0) < 0)
        err(EXIT_FAILURE, "memfd");
    return fd;
}

/* In a worker, a crash would go unseen. */
static void read_environment(pid_t pid)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/environ", pid);
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", pid);
    AUTO_CLOSE int fd = __wrap_openat(AT_FDCWD, path, O_RDONLY);

    if (status)
        credentials_may_share(credentials_choose(status, fd), credentials_choose(status, fd));
    environment_parse(
        &(struct job_overrides){ 0 }, fd,
        &(struct job_variables){ .id = "JOB_ID", "ARRAY_ID", "TASK_ID", .name = "NAME" });
}

static duration never_times_out(void *context, pid_t pid, int fd, enum socket_timeout option)
{
    (void)context, (void)pid, (void)fd, (void)option;
    return 0;
}

static void read_waits(struct snapshot *snapshot, struct target *target)
{
    const struct call calls[] = {
        { .number = SYS_flock, .args = { (uint64_t)locked, LOCK_EX } },
        { .number = SYS_read, .args = { (uint64_t)listener } },
        { .number = SYS_read, .args = { (uint64_t)timer } },
        { .number = SYS_epoll_pwait, .args = { (uint64_t)set, 0, 1, UINT64_MAX } },
        { .number = SYS_semop },
        { .number = SYS_wait4, .args = { UINT64_MAX } },
    };
    struct open_files files = { .snapshot = snapshot,
                                .job = &job,
                                .socket_timeout = never_times_out };

    ARRAY_EACH (call, calls) {
        struct thread thread = { .tid = target->tid, .sample = { .state = 'S', .call = *call } };

        thread.sample.call.status = CALL_BLOCKED;
        decode_wait(&files, target, &thread);
        wait_clear(&thread.wait);
    }
    open_files_clear(&files);
    free(mount_describe_fd(target, locked));
    free(mount_describe_mapped(target));
}

static void read_process(struct snapshot *snapshot, struct process *process)
{
    struct target target;
    struct library library = { .closed = true };
    string_vec command = { 0 };
    struct code code;

    if (!target_open(&target, process))
        return;
    target_load(&target);
    target_read_command(&target, 8192, &command);
    target_find_thread(&target, process, 1);
    read_waits(snapshot, &target);

    code_init(&code, &target, &library, snapshot->catalog);
    const rule_vec rules = { 0 };
    struct inspection inspection = { process, &target, &code, snapshot, &job, .rules = &rules };
    runtime_open(&inspection);
    runtime_classify(&inspection);
    runtime_close(&inspection);
    code_clear(&code);
    string_vec_clear(&command);
    target_close(&target);
}

static void read_everything(void)
{
    AUTO(node_jobs_clear) struct node_jobs node;
    AUTO(report_clear) struct report report;

    node_jobs_list(&node, NODE_CALLER_OTHER);
    read_environment(job.root);
    freezer_holds(job.root);
    free(access_explain_refusal(job.root));

    report_init(&report);
    sample_job(&report.snapshot, &job, READ_ALL);
    if (snapshot_process(&report.snapshot, job.root))
        read_process(&report.snapshot, snapshot_process(&report.snapshot, job.root));
}

/* Starts a process of this name with one child. Each writes the child's pid when it is ready. */
static pid_t start_pair(const char *name, const char *title, char *arguments)
{
    int ends[2];
    pid_t child;

    if (pipe(ends) < 0)
        err(EXIT_FAILURE, "pipe");
    if (fork() == 0) {
        child = fork();
        if (child > 0) {
            prctl(PR_SET_NAME, name);
            memcpy(arguments, title, strlen(title) + 1);
            if (write(ends[1], &child, sizeof child) < 0)
                _exit(EXIT_FAILURE);
        }
        for (;;)
            pause();
    }
    if (read(ends[0], &child, sizeof child) != sizeof child)
        err(EXIT_FAILURE, "%s", name);
    return child;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's prototype
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const struct sockaddr_in loopback = { .sin_family = AF_INET,
                                          .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

    (void)argc;
    text_init();
    locked = open("locked", O_CREAT | O_RDWR, 0600);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    timer = timerfd_create(CLOCK_MONOTONIC, 0);
    set = epoll_create1(0);
    if (flock(locked, LOCK_EX) < 0 ||
        bind(listener, (const struct sockaddr *)&loopback, sizeof loopback) < 0 ||
        listen(listener, 1) < 0 ||
        epoll_ctl(set, EPOLL_CTL_ADD, timer, &(struct epoll_event){ .events = EPOLLIN }) < 0)
        err(EXIT_FAILURE, "opening the descriptors");

    /* The working directory is the shepherd's spool. */
    start_pair("slurmstepd", "slurmstepd: [7.batch]", **argv);
    job_set_root(&job, start_pair("sge_shepherd", "sge_shepherd-9", **argv));
    FILE *file = fopen("job_pid", "we");
    if (!file || fprintf(file, "%d\n", job.root) < 0 || fclose(file) != 0)
        err(EXIT_FAILURE, "job_pid");

    read_everything();
    if (paths.count > UINT8_MAX)
        errx(EXIT_FAILURE, "too many files for one byte to choose from");
    fflush(stdout);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = data;
    input_size = size;
    if (size > 0)
        read_everything();
    return 0;
}
