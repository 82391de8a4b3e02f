#include "sample/sockopt.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

bool sockopt_may_time_out(pid_t pid, int fd, int option)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO_CLOSE int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    struct timeval timeout;
    socklen_t size = sizeof timeout;

    return copy < 0 || getsockopt(copy, SOL_SOCKET, option, &timeout, &size) < 0 ||
           timeout.tv_sec != 0 || timeout.tv_usec != 0;
}
