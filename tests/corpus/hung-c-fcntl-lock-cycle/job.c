/* Two processes lock two files in opposite order. OFD locks get no EDEADLK from the kernel. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void lock_file(const char *name)
{
    struct flock whole = { .l_type = F_WRLCK };
    if (fcntl(open(name, O_RDWR | O_CREAT, 0600), F_OFD_SETLKW, &whole) < 0)
        exit(1);
}

int main(void)
{
    int link[2];
    char byte = 0;
    socketpair(AF_UNIX, SOCK_STREAM, 0, link);
    int child = fork() == 0;
    lock_file(child ? "a.lock" : "b.lock");
    if (write(link[child], &byte, 1) != 1 || read(link[child], &byte, 1) != 1)
        return 1;
    lock_file(child ? "b.lock" : "a.lock");
    return 0;
}
