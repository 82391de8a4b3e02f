#include "os/descriptors.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "os/proc.h"
#include "os/stderr.h"

void descriptors_note_inherited(struct job *job)
{
    pid_vec fds = { 0 };

    proc_list(AT_FDCWD, &fds, "/proc/self/fd");
    VEC_EACH (fd, &fds) {
        struct statx file;

        /* Unlike fstat(), this does not ask a file server, which may be dead. */
        if (fcntl(*fd, F_GETFD) == 0 &&
            statx(*fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &file) == 0) {
            uint64_t device = makedev(file.stx_dev_major, file.stx_dev_minor);
            VEC_PUSH(&job->inherited, (struct file_id){ device, file.stx_ino });
        }
    }
    VEC_FREE(&fds);
}

void descriptors_keep(const int *kept, size_t count)
{
    pid_vec fds = { 0 };

    proc_list(AT_FDCWD, &fds, "/proc/self/fd");
    VEC_EACH (fd, &fds) {
        bool keep = *fd <= STDERR_FILENO;

        for (size_t i = 0; i < count; i++)
            keep |= kept[i] == *fd;
        if (!keep)
            close(*fd);
    }
    VEC_FREE(&fds);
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
