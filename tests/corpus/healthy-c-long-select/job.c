/* select waits on a pipe that nobody writes, and times out after 12 s. */
#include <sys/select.h>
#include <unistd.h>

int main(void)
{
    int ends[2];
    fd_set readable;
    struct timeval limit = { .tv_sec = 12 };

    if (pipe(ends) != 0)
        return 1;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    return select(ends[0] + 1, &readable, NULL, NULL, &limit);
}
