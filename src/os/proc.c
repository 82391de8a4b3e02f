#include "os/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

#define PATH_SIZE 128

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
    char path[PATH_SIZE];
    FORMAT_PATH(path, format);

    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);
    buffer[length < 0 ? 0 : length] = '\0';
    return length;
}

char *proc_slurp(int dir, size_t *length, const char *format, ...)
{
    char path[PATH_SIZE];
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
    char path[PATH_SIZE], target[PATH_MAX];
    FORMAT_PATH(path, format);

    ssize_t length = readlinkat(dir, path, target, sizeof target);
    return length < 0 ? NULL : alloc_format("%.*s", (int)length, target);
}

int proc_compare_pids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

bool proc_list(int dir, pid_vec *numbers, const char *format, ...)
{
    char path[PATH_SIZE];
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

/*
 * Job control leaves a traced thread in state t, as a debugger does. The exit code in `stat` tells
 * them apart, for as long as the tracer leaves the stop uncollected.
 */
static char untraced_state(char state, const char *fields_from_23)
{
    enum {
        EXIT_CODE = 52
    };
    char *at = (char *)fields_from_23;
    uint64_t code = 0;

    for (int i = 23; state == 't' && i <= EXIT_CODE; i++)
        code = strtoull(at, &at, 10);
    if (code >> 8 == PTRACE_EVENT_STOP && (code & 0xff) != SIGTRAP)
        return 'T';
    return state;
}

/* The kernel starts the stack at the top of the address space, which only 32 bits keep this low. */
static bool has_low_stack(const char *fields_from_23)
{
    enum {
        START_STACK = 28
    };
    const char *at = fields_from_23;

    for (int i = 23; at && *at && i < START_STACK; i++)
        at = strchr(at + 1, ' ');

    uint64_t start = at ? strtoull(at, NULL, 10) : 0;
    return start != 0 && start <= UINT32_MAX;
}

bool proc_parse_stat(const char *text, struct proc_stat *stat)
{
    /* Numbered as in proc(5). */
    enum {
        PPID = 4,
        CMINFLT = 11,
        UTIME = 14,
        STIME = 15,
        THREADS = 20,
        START_TIME = 22
    };
    const unsigned wanted =
        1U << PPID | 1U << CMINFLT | 1U << UTIME | 1U << STIME | 1U << THREADS | 1U << START_TIME;
    uint64_t field[START_TIME + 1];

    /* The name may hold anything, parentheses and newlines included. */
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || close[1] != ' ' || !close[2])
        return false;

    const char *at = close + 3;
    for (int i = PPID; i <= START_TIME; i++) {
        if (at[0] != ' ' || !at[1])
            return false;
        if (wanted >> i & 1)
            field[i] = strtoull(at, NULL, 10);
        at = strchrnul(at + 1, ' ');
    }
    *stat = (struct proc_stat){
        .state = untraced_state(close[2], at),
        .ppid = (pid_t)field[PPID],
        .reaped_faults = field[CMINFLT],
        .user_ticks = field[UTIME],
        .system_ticks = field[STIME],
        .threads = field[THREADS],
        .start_time = field[START_TIME],
        .is_32_bit = has_low_stack(at),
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
