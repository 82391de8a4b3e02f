/* Prints "ready PID", then the number of each signal that it is sent, until SIGRTMAX. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    sigset_t all;
    siginfo_t info;

    memset(&all, 0xff, sizeof all); /* libc would leave out its own */
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, NSIG / 8);
    setlinebuf(stdout);
    printf("ready %d\n", getpid());
    for (int number; (number = sigwaitinfo(&all, &info)) != SIGRTMAX;) {
        if (number > 0 && info.si_code == SI_QUEUE)
            printf("%d with %d\n", number, info.si_value.sival_int);
        else if (number > 0)
            printf("%d\n", number);
    }
    return 0;
}
