#include "os/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "os/stderr.h"

void descriptors_keep(const int *kept, size_t count)
{
    AUTO_VEC pid_vec fds = { 0 };

    proc_list(AT_FDCWD, &fds, "/proc/self/fd");
    VEC_EACH (fd, &fds) {
        bool keep = *fd <= STDERR_FILENO;

        for (size_t i = 0; i < count; i++)
            keep |= kept[i] == *fd;
        if (!keep)
            close(*fd);
    }
}

void descriptors_silence(int fd)
{
    /* Closing comes first, to work at the limit of descriptors. Those below `fd` are all open. */
    close(fd);
    open("/dev/null", O_RDWR);
}

void descriptors_release(const int *kept, size_t count)
{
    descriptors_keep(kept, count);
    descriptors_silence(STDIN_FILENO);
    descriptors_silence(STDOUT_FILENO);
    stderr_detach();
}

void descriptors_make_blocking(int fd)
{
    if (!(fcntl(fd, F_GETFL) & O_NONBLOCK) || lseek(fd, 0, SEEK_CUR) >= 0)
        return;

    AUTO_FREE char *path = alloc_format("/proc/self/fd/%d", fd);
    AUTO_CLOSE int own = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (own >= 0 && fcntl(own, F_SETFL, 0) == 0)
        dup2(own, fd);
}
