#include "sample/sockopt.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "os/syscalls.h"

duration sockopt_timeout(pid_t pid, int fd, enum socket_timeout which)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", pid, fd);

    /* Closing a copy of a file can block, and can flush it. */
    if (link && !text_starts_with(link, "socket:"))
        return 0;

    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO_CLOSE int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    struct timeval timeout;
    unsigned milliseconds;

    if (which == TIMEOUT_TCP_USER)
        return getsockopt(copy, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds,
                          &(socklen_t){ sizeof milliseconds }) < 0
                   ? SOCKOPT_UNKNOWN
                   : milliseconds * MILLISECOND;
    if (getsockopt(copy, SOL_SOCKET, which == TIMEOUT_SEND ? SO_SNDTIMEO : SO_RCVTIMEO, &timeout,
                   &(socklen_t){ sizeof timeout }) < 0)
        return SOCKOPT_UNKNOWN;
    return MIN(timeout.tv_sec, DURATION_MAX / SECOND - 2) * SECOND + timeout.tv_usec * MICROSECOND;
}
