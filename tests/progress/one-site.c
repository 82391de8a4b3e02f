/* Makes pause and then a timed poll with the same pc and sp, as glibc 2.41 does. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static void wake(int signal)
{
    (void)signal;
}

int main(void)
{
#ifdef SYS_pause
    static const long calls[] = { SYS_pause, SYS_poll };
    struct pollfd nothing = { .fd = -1 };

    signal(SIGUSR1, wake);
    printf("ready %d\n", getpid());
    fflush(stdout);
    for (volatile int i = 0; i < 2; i++)
        syscall(calls[i], &nothing, 1, 1000 * 1000);
#else
    (void)wake;
#endif
    return 0;
}
