#include "sampler/pulse.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "sample/thread.h"

struct pulse pulse_make(int tasks, pid_t tid)
{
    return (struct pulse){ tasks, tid, -1, -1, -1 };
}

static void close_file(int *fd)
{
    alloc_cleanup_fd(fd);
    *fd = -1;
}

/* Half of the descriptors are left for processes, and for the job's files. */
static bool may_keep(int fd)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd < limit.rlim_cur / 2;
}

static bool read_file(const struct pulse *pulse, int *fd, const char *name, char *text, size_t size)
{
    bool is_kept = true;

    if (*fd < 0) {
        snprintf(text, size, "%d/%s", pulse->tid, name);
        *fd = openat(pulse->tasks, text, O_RDONLY | O_CLOEXEC);
        is_kept = may_keep(*fd);
    }

    ssize_t length = *fd < 0 ? -1 : pread(*fd, text, size - 1, 0);
    int error = errno;
    text[length < 0 ? 0 : length] = '\0';
    if (!is_kept)
        close_file(fd);
    errno = error;
    return length > 0;
}

bool pulse_read_counters(struct pulse *pulse, struct counters *counters)
{
    char text[96];

    if (!read_file(pulse, &pulse->counters, "schedstat", text, sizeof text) && errno == ESRCH)
        return false;
    return thread_parse_counters(text, counters) ||
           thread_read_counters(pulse->tasks, pulse->tid, counters);
}

struct call pulse_read_call(struct pulse *pulse)
{
    char text[256];

    if (read_file(pulse, &pulse->call, "syscall", text, sizeof text))
        return thread_parse_call(text);
    return (struct call){ errno == EPERM || errno == EACCES ? CALL_REFUSED : CALL_GONE,
                          .number = CALL_UNKNOWN };
}

bool pulse_read_stat(struct pulse *pulse, struct proc_stat *stat)
{
    char text[1024];

    return read_file(pulse, &pulse->stat, "stat", text, sizeof text) && proc_parse_stat(text, stat);
}

bool pulse_is_still(struct pulse *pulse, const struct counters *counters)
{
    struct counters now;

    return pulse_read_counters(pulse, &now) && thread_counters_are_same(&now, counters);
}

void pulse_rest(struct pulse *pulse)
{
    close_file(&pulse->call);
    close_file(&pulse->stat);
}

void pulse_close(struct pulse *pulse)
{
    pulse_rest(pulse);
    close_file(&pulse->counters);
}
