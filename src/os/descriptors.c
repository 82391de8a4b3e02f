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
