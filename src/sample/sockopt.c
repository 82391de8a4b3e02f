#include "sample/sockopt.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

duration sockopt_timeout(pid_t pid, int fd, int option)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", pid, fd);

    /* Closing a copy of a file can block, and can flush it. */
    if (link && !text_starts_with(link, "socket:"))
        return DURATION_MAX;

    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO_CLOSE int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    struct timeval timeout;
    socklen_t size = sizeof timeout;

    if (copy < 0 || getsockopt(copy, SOL_SOCKET, option, &timeout, &size) < 0)
        return 0;
    if (timeout.tv_sec >= DURATION_MAX / SECOND)
        return DURATION_MAX - 1;
    return timeout.tv_sec * SECOND + timeout.tv_usec * MICROSECOND ?: DURATION_MAX;
}
