#include "os/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ptrace.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

/* Formats the calling function's variable arguments into the array `path`. */
#define FORMAT_PATH(path, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(path, sizeof(path), format, arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

ssize_t proc_read(int dir, char *buffer, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    FORMAT_PATH(path, format);

    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);
    buffer[length < 0 ? 0 : length] = '\0';
    return length;
}

char *proc_slurp(int dir, size_t *length, const char *format, ...)
{
    char path[PATH_MAX];
    FORMAT_PATH(path, format);

    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : proc_slurp_fd(fd, length);
}

char *proc_slurp_fd(int fd, size_t *length)
{
    size_t used = 0, size = 4096;
    AUTO_FREE char *text = alloc_resize(NULL, size, 1);
    for (ssize_t got; (got = read(fd, text + used, size - used - 1)) != 0;) {
        if (got < 0)
            return NULL;
        used += (size_t)got;
        if (used > size / 2)
            text = alloc_resize(text, size *= 2, 1);
    }
    text[used] = '\0';
    if (length)
        *length = used;
    return TAKE(text);
}

char *proc_link(int dir, const char *format, ...)
{
    char path[PATH_MAX], target[PATH_MAX];
    FORMAT_PATH(path, format);

    ssize_t length = readlinkat(dir, path, target, sizeof target);
    return length < 0 ? NULL : alloc_format("%.*s", (int)length, target);
}

uint64_t proc_socket_inode(pid_t tid, int fd)
{
    static const char prefix[] = "socket:[";
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", tid, fd);

    return link && text_starts_with(link, prefix) ? strtoull(link + strlen(prefix), NULL, 10) : 0;
}

int proc_compare_pids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

bool proc_list(int dir, pid_vec *numbers, const char *format, ...)
{
    char path[PATH_MAX];
    FORMAT_PATH(path, format);

    int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;

    AUTO_CLOSEDIR DIR *entries = fdopendir(fd);
    if (!entries) {
        close(fd);
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            VEC_PUSH(numbers, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    VEC_SORT(numbers, proc_compare_pids);
    return true;
}

const char *proc_field(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++) {
        if (at == text || at[-1] == '\n')
            return at + strlen(key) + strspn(at + strlen(key), " \t");
    }
    return NULL;
}

uint64_t proc_number(const char *text, const char *key, int base)
{
    const char *value = proc_field(text, key);
    return value ? strtoull(value, NULL, base) : 0;
}

char *proc_status(pid_t pid)
{
    return proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", pid);
}

uint64_t proc_status_number(pid_t pid, const char *key, int base)
{
    AUTO_FREE char *status = proc_status(pid);
    return status ? proc_number(status, key, base) : 0;
}

/*
 * Job control leaves a traced thread in state t, as a debugger does. The exit code in `stat` tells
 * them apart, for as long as the tracer leaves the stop uncollected.
 */
static bool is_group_stop(uint64_t exit_code)
{
    return exit_code >> 8 == PTRACE_EVENT_STOP && (exit_code & 0xff) != SIGTRAP;
}

/* From the kernel's sched.h. */
#define PF_FORKNOEXEC 0x40
#define PF_IO_WORKER 0x10

bool proc_parse_stat(const char *text, struct proc_stat *stat)
{
    /* Numbered as in proc(5). Those after START_TIME may be missing. */
    enum {
        PPID = 4,
        SESSION = 6,
        TERMINAL = 7,
        FLAGS = 9,
        CMINFLT = 11,
        UTIME = 14,
        STIME = 15,
        THREADS = 20,
        START_TIME = 22,
        START_STACK = 28,
        EXIT_CODE = 52
    };
    static const bool wanted[EXIT_CODE + 1] = {
        [PPID] = true,       [SESSION] = true,     [TERMINAL] = true,  [FLAGS] = true,
        [CMINFLT] = true,    [UTIME] = true,       [STIME] = true,     [THREADS] = true,
        [START_TIME] = true, [START_STACK] = true, [EXIT_CODE] = true,
    };
    uint64_t field[EXIT_CODE + 1] = { 0 };

    /* The name may hold anything, parentheses and newlines included. */
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || close[1] != ' ' || !close[2])
        return false;

    int next = PPID, last = close[2] == 't' ? EXIT_CODE : START_STACK;
    for (const char *at = close + 3; next <= last && at[0] == ' ' && at[1]; next++) {
        if (wanted[next])
            field[next] = strtoull(at, NULL, 10);
        at = strchrnul(at + 1, ' ');
    }
    if (next <= START_TIME)
        return false;
    *stat = (struct proc_stat){
        .state = (char)(is_group_stop(field[EXIT_CODE]) ? 'T' : close[2]),
        .ppid = (pid_t)field[PPID],
        .session = (pid_t)field[SESSION],
        .terminal = (uint32_t)field[TERMINAL],
        .reaped_faults = field[CMINFLT],
        .user_ticks = field[UTIME],
        .system_ticks = field[STIME],
        .threads = field[THREADS],
        .start_time = field[START_TIME],
        /* Before Linux 5.10 that flag meant a virtual CPU. */
        .is_kernels = field[FLAGS] & PF_IO_WORKER && strncmp(open, "(iou-", strlen("(iou-")) == 0,
        .is_forked = field[FLAGS] & PF_FORKNOEXEC,
        /* The stack starts at the top of the address space, which only 32 bits keep this low. */
        .is_32_bit = field[START_STACK] != 0 && field[START_STACK] <= UINT32_MAX,
    };
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

bool proc_read_stat(pid_t pid, pid_t tid, struct proc_stat *stat)
{
    char text[1024];

    if (proc_read(AT_FDCWD, text, sizeof text, "/proc/%d/task/%d/stat", pid, tid) < 0)
        return false;
    errno = ESRCH;
    return proc_parse_stat(text, stat);
}

char proc_state(pid_t pid)
{
    struct proc_stat stat;

    if (!proc_read_stat(pid, pid, &stat))
        return 'X';
    return stat.state;
}

duration proc_cpu_time(pid_t pid)
{
    clockid_t clock;
    struct timespec time;

    return clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0
               ? duration_from_timespec(time)
               : -1;
}

int proc_open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) < 0 || !S_ISREG(status->st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}
