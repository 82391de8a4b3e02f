#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(void)
{
    struct signalfd_siginfo info;
    sigset_t awaited;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    if (fork() == 0)
        execlp("sleep", "sleep", "12", NULL);
    return read(signalfd(-1, &awaited, 0), &info, sizeof info) < 0;
}
