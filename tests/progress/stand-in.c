/* Wrappers that put a frame of a library named libmpi.so under the canary's busy calls. */
#include <sys/syscall.h>
#include <unistd.h>

ssize_t stand_in_read(int fd, void *buffer, size_t size);
ssize_t stand_in_write(int fd, const void *buffer, size_t size);

ssize_t stand_in_read(int fd, void *buffer, size_t size)
{
    return syscall(SYS_read, fd, buffer, size);
}

ssize_t stand_in_write(int fd, const void *buffer, size_t size)
{
    return syscall(SYS_write, fd, buffer, size);
}
